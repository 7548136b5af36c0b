---
- name: Boot the lab's hosts
  dms.platform.lab:
    state: running
  run_once: true
  register: lab_hosts

- name: Go on with all hosts
  ansible.builtin.meta: end_role
  when: not lab_hosts.absent

- name: Leave out the hosts that a check run does not boot
  ansible.builtin.add_host:
    name: "{{ item }}"
    groups: dms_absent
  loop: "{{ lab_hosts.absent }}"
  changed_when: false
