---
- name: Let others in
  hosts: all:!dms_absent
  gather_facts: false
  ignore_unreachable: true # its lock goes when it boots, or expires
  tags: always
  tasks:
    - name: End a check run, which takes no lock
      ansible.builtin.meta: end_play
      when: ansible_check_mode

    - name: Unlock the hosts
      dms.platform.claim:
        state: released
