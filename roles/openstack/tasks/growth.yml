---
# Cinder is done before Nova has told the server, and the file system would stay as small as it was.
- name: Let the host notice that its volume has grown
  vars:
    openstack_sees_growth: "{{ openstack_device.stdout_lines | first | default(0) | int >= openstack_servers.grown[inventory_hostname] }}"
  block:
    - name: Wait for the volume's new size
      ansible.builtin.shell: blockdev --getsize64 {{ dms_host.device }} # noqa: command-instead-of-shell (it is a pattern)
      register: openstack_device
      until: openstack_sees_growth
      retries: "{{ dms_ready_timeout | default(300) | int // 2 }}"
      delay: 2
      changed_when: false

  rescue:
    - name: Give up on the volume's new size
      ansible.builtin.fail:
        msg: |-
          The volume has grown, but the cloud has not told the running server.
            Stop the server in OpenStack. The next apply starts it, and grows the file system.
