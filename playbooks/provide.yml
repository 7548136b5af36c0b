---
- name: Try what is outside, before any host is made
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tags: always
  tasks:
    - name: End, if there is nothing of the kind
      ansible.builtin.meta: end_play
      when: not (dms.site.is_set or dms.downloads)

    - name: Try the site's way out
      dms.platform.site_checks:
        from_controller: true
      run_once: true
      when: dms.site.is_set and dms_tries_site is defined

    - name: Download archives
      dms.platform.download:
      run_once: true
      when: dms.downloads and not ansible_check_mode

- name: Provide the hosts
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tags: always
  tasks:
    - name: Choose the provider
      ansible.builtin.include_role:
        name: dms.platform.{{ dms.provider }}
        rolespec_validate: false # they take no options, and it would be a task for each host
      run_once: "{{ dms.provider != 'openstack' }}" # only its hosts may have to be waited for
      when: dms.provider != "static"
