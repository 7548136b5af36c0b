---
- name: Set up packages, volume, names and firewall
  dms.platform.service:
    name: host
    packages: "{{ host_packages | default(omit) }}"
    volume: "{{ host_volume | default(omit) if dms_host.device else omit }}"
    files:
      /etc/dms/hosts:
        template: hosts.j2
      /usr/local/lib/dms/merge-names:
        content: "{{ lookup('file', 'merge_names.py') }}\n"
        mode: "0755"
      /etc/dms/firewall.nft:
        template: firewall.nft.j2
      /usr/local/share/ca-certificates/dms.crt:
        content: "{{ lookup('dms.platform.secret', 'ca/certificate') }}"
      /etc/dms/tls/host.crt:
        content: "{{ lookup('dms.platform.secret', 'hosts/' ~ inventory_hostname ~ '/certificate') }}"
      /etc/dms/tls/host.key:
        content: "{{ lookup('dms.platform.secret', 'hosts/' ~ inventory_hostname ~ '/key') }}"
        secret: true
      /etc/chrony/chrony.conf: "{{ {'template': 'chrony.conf.j2'} if dms.site.ntp else host_as_before }}"
    units:
      dms-time:
        description: The site's time servers
        reads: [/etc/chrony/chrony.conf]
        service:
          Type: oneshot
          ExecStart: [/bin/systemctl, try-restart, --no-block, chrony]
      dms-names:
        description: The platform's names in /etc/hosts
        after: [cloud-init.service, cloud-init-network.service] # they may write the file anew at each boot
        reads: [/etc/dms/hosts, /etc/hosts]
        service:
          Type: oneshot
          ExecStart: &merge ["{{ host_merge_names }}", /etc/dms/hosts]
          ExecReload: *merge
      dms-firewall:
        description: The platform's firewall
        after: [nftables.service] # it flushes every table
        reads: [/etc/dms/firewall.nft]
        service:
          Type: oneshot
          ExecStart: &load [/usr/sbin/nft, --file, /etc/dms/firewall.nft]
          ExecReload: *load
      dms-trust:
        description: Trust in the platform's certificate authority
        reads: "{{ ['/usr/local/share/ca-certificates/dms.crt'] + dms.site.authority_files }}"
        service:
          Type: oneshot
          ExecStart: [/usr/sbin/update-ca-certificates]
