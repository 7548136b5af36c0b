---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run the shipped checks
      ansible.builtin.command:
        argv: [dmsctl, verify, --env, "{{ lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') }}"]
      changed_when: false
