---
- name: Mark the host, and fit it to the site
  dms.platform.service:
    name: host
    files: "{{ host_mark_file | combine(host_before_packages, host_logins, host_site_files, host_stock_sources) }}"

- name: Try the site's servers
  dms.platform.site_checks:
  run_once: "{{ not dms.site.is_set }}" # to skip it once, and not for each host
  when: dms.site.is_set

- name: Equip the host, and let it know the others
  ansible.builtin.import_tasks: network.yml
  vars:
    host_packages:
      names: "{{ dms_host.packages }}"
      held_units: "{{ dms_host.units | intersect(host_packaged_units) + (['slapd'] if 'openldap' in dms_host.parts else []) }}"
    host_volume:
      device: "{{ dms_host.device }}"
      path: "{{ dms.data_root }}"
      owner: "{{ inventory_hostname }} of environment {{ dms_run.mark.environment }}"

- name: End, unless software is missing
  ansible.builtin.meta: end_role
  when: dms_host.releases | map('extract', dms_run.releases) is subset(dms_found.releases)

- name: Unpack software
  dms.platform.releases:
    names: "{{ dms_host.releases }}"
