---
- name: Provide the hosts
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tags: always
  tasks:
    - name: Download archives
      dms.platform.download:
      run_once: true
      when: dms.downloads and not ansible_check_mode

    - name: Choose the provider
      ansible.builtin.include_role:
        name: dms.platform.{{ dms.provider }}
      when: dms.provider != "static"
