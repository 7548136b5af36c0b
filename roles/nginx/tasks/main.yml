---
- name: Get ready for ACME
  tags: [ckan, nginx]
  ansible.builtin.include_tasks: stand_ins.yml
  when: dms_host.sites | selectattr('acme') | length > 0

- name: Run nginx
  tags: [ckan, nginx]
  dms.platform.service:
    name: nginx
    directories:
      /srv/dms/nginx: {owner: www-data, mode: "0700"}
    files: "{{ nginx_files | combine(nginx_certified | dms.platform.certificate_files(nginx_keys), nginx_client_files) }}"
    units:
      nginx:
        description: nginx
        also_reads: [/etc/dms/tls/host.crt, /etc/dms/tls/host.key]
        service:
          ExecStart: [/usr/sbin/nginx]
          ExecReload: # unlike a restart, it lets transfers finish
            - [/usr/sbin/nginx, -t, -q]
            - [/usr/sbin/nginx, -s, reload]
          Environment:
            # glibc 2.36 copies with an instruction that is slow on AMD Zen: a third of a download's cost.
            GLIBC_TUNABLES: glibc.cpu.x86_rep_movsb_threshold=0x7fffffff
          RuntimeDirectory: nginx
          CapabilityBoundingSet: CAP_CHOWN CAP_DAC_OVERRIDE CAP_KILL CAP_NET_BIND_SERVICE CAP_SETGID CAP_SETUID
          ReadWritePaths: ["{{ dms.data_root }}/nginx", /var/log/nginx]
