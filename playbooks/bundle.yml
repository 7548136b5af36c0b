---
- name: Gather the packages for a bundle
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Look at the hosts
      dms.platform.claim:
        check_clock: false
      check_mode: true # takes no lock
      register: dms_found

    - name: Fetch packages
      dms.platform.package_closure:
        names: "{{ dms_bundle.packages }}"
        folder: "{{ dms_bundle.folder }}"
