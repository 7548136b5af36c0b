---
- name: Destroy
  ansible.builtin.import_playbook: dms.platform.destroy
  vars:
    dms_confirmed: true
