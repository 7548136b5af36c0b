---
# Each host goes through its own roles at its own pace. The service table says which they are.
- name: Run one stage
  hosts: all:!dms_absent
  gather_facts: false
  strategy: free # noqa: run-once[play]
  tasks:
    - name: Choose roles
      ansible.builtin.include_role:
        name: dms.platform.{{ dms_step.role }}
        tasks_from: "{{ dms_step.tasks }}"
      loop: "{{ dms_host.stages[dms_stage] }}"
      loop_control:
        loop_var: dms_step
      when: ansible_play_hosts | length == ansible_play_hosts_all | length # a failure stops the later stages
      tags: always
