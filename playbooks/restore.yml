---
# site.yml, with each store put back before its service first starts. dmsctl decides the plan.
- name: Get the hosts ready
  ansible.builtin.import_playbook: hosts.yml

- name: Make room
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Unpack restic
      dms.platform.releases:
        names: [restic]
      when: dms_stores | intersect(dms_host.parts) | length > 0 and 'restic' not in dms_host.releases

    - name: Check the backup
      dms.platform.restore:
        step: check

    - name: Stop what is replaced
      dms.platform.restore:
        step: begin

    - name: Bring back the names of HDFS's files
      ansible.builtin.include_role:
        name: dms.platform.hdfs
        tasks_from: lost_namespace
      when: dms_namespace is not none

    - name: Restore what HDFS needs
      dms.platform.restore:
        step: first

- name: Run what others sign in with
  ansible.builtin.import_playbook: stage.yml
  vars:
    dms_stage: identity

- name: Run what others store in
  ansible.builtin.import_playbook: stage.yml
  vars:
    dms_stage: storage

# Nothing that users reach starts before this has ended, so nobody sees half of their data.
- name: Put the data back
  hosts: all
  gather_facts: false
  strategy: free # noqa: run-once[play]
  tasks:
    - name: Start what the data goes into
      ansible.builtin.include_role:
        name: dms.platform.{{ dms_step.role }}
        tasks_from: "{{ dms_step.tasks }}"
      loop: "{{ dms_host.stages.applications | selectattr('part', 'in', ['datanode', 'postgresql']) }}"
      loop_control:
        loop_var: dms_step
      when: ansible_play_hosts | length == ansible_play_hosts_all | length

    - name: Restore the applications' data
      dms.platform.restore:
        step: applications
      when: ansible_play_hosts | length == ansible_play_hosts_all | length

    - name: Have standing transfers bring again what their targets have lost
      ansible.builtin.command:
        argv: [install, --mode=644, /dev/stdin, "{{ dms.data_root }}/transfers/rewind.json"]
        stdin: "{{ dms_rewound | to_json }}"
        removes: "{{ dms.data_root }}/transfers"
      when: "'transfers' in dms_host.parts and dms_rewound | length > 0"

    - name: Restore HDFS
      ansible.builtin.include_role:
        name: dms.platform.hdfs
        tasks_from: restore
      when: "'hdfs-cluster' in dms_host.parts and ansible_play_hosts | length == ansible_play_hosts_all | length"

- name: Run the applications
  ansible.builtin.import_playbook: stage.yml
  vars:
    dms_stage: applications

- name: Converge what needs a whole cluster
  ansible.builtin.import_playbook: stage.yml
  vars:
    dms_stage: clusters

- name: Do what comes last
  ansible.builtin.import_playbook: last.yml

- name: End the restore
  hosts: all
  gather_facts: false
  tasks:
    - name: Note that the data is of an earlier version now
      ansible.builtin.import_role:
        name: dms.platform.host
        tasks_from: membership
      vars:
        host_mark: "{{ dms_run.mark | combine({'software': dms_run.software[1]}) }}"
      when: dms_run.mark.software != dms_run.software[1] and ansible_play_hosts | length == ansible_play_hosts_all | length

    - name: Let backups and applies go on
      dms.platform.restore:
        step: end
      when: ansible_play_hosts | length == ansible_play_hosts_all | length

- name: Finish
  ansible.builtin.import_playbook: unlock.yml
