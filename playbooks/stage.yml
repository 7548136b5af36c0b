---
# Each host goes through its own roles at its own pace. The service table says which they are.
# A meta task starts no process, unlike a task that is skipped.
- name: Run one stage
  hosts: all:!dms_absent
  gather_facts: false
  strategy: free # noqa: run-once[play]
  tasks:
    - name: Stop after a failure on any host
      ansible.builtin.meta: end_play
      when: ansible_play_hosts | length != ansible_play_hosts_all | length
      tags: always

    - name: Leave out the hosts that have no part in it
      ansible.builtin.meta: end_host
      when: not dms_host.stages[dms_stage]
      tags: always

    - name: Choose roles
      ansible.builtin.include_role:
        name: dms.platform.{{ dms_step.role }}
        tasks_from: "{{ dms_step.tasks }}"
        rolespec_validate: false # prepare has done that for all roles, before any change
      loop: "{{ dms_host.stages[dms_stage] }}"
      loop_control:
        loop_var: dms_step
      tags: always
