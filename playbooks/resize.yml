---
# The provider fills the group, so with no flavor to change this costs nothing.
- name: Resize servers, one at a time
  hosts: dms_to_resize
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  tags: resize
  tasks:
    - name: Resize the server
      ansible.builtin.include_role:
        name: dms.platform.openstack
        tasks_from: resize
        apply: {tags: resize}
