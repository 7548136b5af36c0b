---
- name: Provide the hosts
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tags: always
  tasks:
    - name: Choose the provider
      ansible.builtin.include_role:
        name: dms.platform.{{ dms.provider }}
      when: dms.provider != "static"
