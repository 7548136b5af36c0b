---
- name: Check that the host is this environment's
  dms.platform.claim:
    check_clock: false
  register: host_leaving

- name: A host with our mark
  when: host_leaving.mark | default(none) is not none
  block:
    - name: Take the platform's names out of /etc/hosts
      ansible.builtin.command:
        argv: ["{{ host_merge_names }}", /dev/null]
        removes: "{{ host_merge_names }}"

    - name: Remove the services and their data
      dms.platform.removal:

- name: Unlock the host
  dms.platform.claim:
    state: released
