---
- name: The KDC
  tags: kerberos
  block:
    - name: Configure the KDC
      dms.platform.service:
        name: kerberos
        account: kerberos
        directories:
          /etc/krb5kdc: {owner: root, mode: "0750"}
          /srv/dms/kerberos: {}
        files:
          /etc/krb5kdc/kdc.conf:
            template: kdc.conf.j2
          /etc/krb5kdc/kadm5.acl:
            template: kadm5.acl.j2
          /etc/krb5kdc/health.keytab:
            base64: "{{ ['health/' ~ dms_host.fqdn] | dms.platform.keytab(dms.kerberos.realm, kerberos_seed) }}"
            secret: true

    - name: Create the realm
      ansible.builtin.script:
        cmd: create-realm.sh {{ kerberos_data }}/realm {{ dms.kerberos.realm }}
        creates: "{{ kerberos_data }}/realm"
      when: not dms_found.volume_is_away

    - name: Principals
      ansible.builtin.import_tasks: principals.yml

    - name: Run the KDC
      dms.platform.service:
        name: kerberos
        units:
          krb5-kdc:
            description: Kerberos key distribution centre
            reads: [/etc/krb5.conf, /etc/krb5kdc/kdc.conf]
            service: "{{ kerberos_daemon | combine({'ExecStart': ['/usr/sbin/krb5kdc', '-n']}) }}"
          krb5-admin-server:
            description: Kerberos password changes
            reads: [/etc/krb5.conf, /etc/krb5kdc/kdc.conf, /etc/krb5kdc/kadm5.acl]
            service: "{{ kerberos_daemon | combine({'ExecStart': ['/usr/sbin/kadmind', '-nofork']}) }}"
