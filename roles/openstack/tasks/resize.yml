---
- name: Note how healthy the platform is
  ansible.builtin.import_role:
    name: dms.platform.host
    tasks_from: before_downtime
  vars:
    host_downtime_resumed: "{{ inventory_hostname in openstack_servers.half_resized }}"
  when: not ansible_check_mode

- name: Resize the server
  dms.platform.openstack:
    state: resized
  register: openstack_resized

- name: Wait until the platform is as healthy as before
  ansible.builtin.import_role:
    name: dms.platform.host
    tasks_from: after_downtime
  when: not ansible_check_mode

# Only now, so that a run which ends early leaves the next one a sign of where it was.
- name: Confirm the resize
  dms.platform.openstack:
    state: confirmed
  when: not ansible_check_mode

- name: Size the services for the new memory
  ansible.builtin.set_fact:
    dms_host: "{{ dms_host | combine({'memory': openstack_resized.memory}) }}" # noqa: var-naming[no-role-prefix]
