---
- name: Let others in
  hosts: all:!dms_absent
  gather_facts: false
  tags: always
  tasks:
    - name: Unlock the hosts
      dms.platform.claim:
        state: released
      when: not ansible_check_mode
