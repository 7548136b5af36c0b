---
- name: Let others in
  hosts: all:!dms_absent
  gather_facts: false
  ignore_unreachable: true # its lock goes when it boots, or expires
  tags: always
  tasks:
    - name: Unlock the hosts
      dms.platform.claim:
        state: released
      when: not ansible_check_mode
