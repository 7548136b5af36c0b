---
- name: Get the hosts ready
  ansible.builtin.import_playbook: hosts.yml

- name: Run what others sign in with
  ansible.builtin.import_playbook: stage.yml
  vars:
    dms_stage: identity

- name: Run what others store in
  ansible.builtin.import_playbook: stage.yml
  vars:
    dms_stage: storage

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

- name: Finish
  ansible.builtin.import_playbook: unlock.yml
