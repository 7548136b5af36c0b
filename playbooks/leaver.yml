---
# dms_leaver is the person. With a dms_heir their things are handed over, and without one erased.
- name: Check the accounts
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Lock the hosts
      dms.platform.claim:

    - name: Look the person up
      dms.platform.leaver:
        name: "{{ dms_leaver }}"
        heir: "{{ dms_heir | default(omit) }}"
        subject_prefix: "{{ dms.subject_prefix }}"
        parts: [accounts]
        may_be_open: "{{ dms_only_looks is defined }}"
      when: "'openldap' in dms_host.parts"

    - name: Settle what they have left
      dms.platform.leaver:
        name: "{{ dms_leaver }}"
        heir: "{{ dms_heir | default(omit) }}"
        subject_prefix: "{{ dms.subject_prefix }}"
        parts: "{{ dms_host.parts }}"
        namenodes: "{{ dms.hdfs.urls | default(omit) }}"
        principal: hdfs/{{ dms_host.fqdn }}
      when: dms_only_looks is not defined

- name: Finish
  ansible.builtin.import_playbook: unlock.yml
