---
- name: Mark the host, and fit it to the site
  dms.platform.service:
    name: host
    files: "{{ host_mark_file | combine(host_before_packages, host_logins, host_site_files, host_stock_sources) }}"

- name: Try the site's servers
  dms.platform.site_checks:
  when: dms.site.is_set

- name: Install packages
  dms.platform.packages:
    names: "{{ dms_host.packages }}"
    held_units: "{{ dms_host.units | intersect(host_packaged_units) + (['slapd'] if 'openldap' in dms_host.parts else []) }}"

- name: Mount the volume
  dms.platform.volume:
    device: "{{ dms_host.device }}"
    path: "{{ dms.data_root }}"
    owner: "{{ inventory_hostname }} of environment {{ dms_run.mark.environment }}"
  when: dms_host.device is not none

- name: Know the other hosts
  ansible.builtin.import_tasks: network.yml

- name: Unpack software
  dms.platform.releases:
    names: "{{ dms_host.releases }}"
