---
- name: Make networks, volumes and servers
  dms.platform.openstack:
    state: running
    may_resize: "{{ ansible_play_hosts if dms_resizes | default(false) else [] }}"
  run_once: true
  register: openstack_servers

- name: Learn the hosts' addresses
  ansible.builtin.meta: refresh_inventory

- name: Go on with the servers as they are
  ansible.builtin.meta: end_role
  when: not (openstack_servers.absent or openstack_servers.to_resize or openstack_servers.booting or openstack_servers.grown)

- name: Note the hosts that a check run does not start, and those to resize
  ansible.builtin.add_host:
    name: "{{ item[0] }}"
    groups: "{{ item[1] }}"
  loop: "{{ openstack_servers.absent | product(['dms_absent']) + openstack_servers.to_resize | product(['dms_to_resize']) }}"
  changed_when: false

- name: Servers that are booting
  when: inventory_hostname in openstack_servers.booting and not ansible_check_mode
  block:
    - name: Wait for SSH
      ansible.builtin.wait_for_connection:
        timeout: "{{ dms_ready_timeout | default(300) }}"

    - name: Wait for cloud-init
      ansible.builtin.command: cloud-init status --wait
      register: openstack_first_boot
      changed_when: false
      failed_when: openstack_first_boot.rc not in [0, 2] # 2 stands for warnings

- name: Volumes that have grown
  ansible.builtin.include_tasks:
    file: growth.yml
    apply: {tags: always}
  when: inventory_hostname in openstack_servers.grown and not ansible_check_mode
