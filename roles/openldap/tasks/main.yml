---
- name: OpenLDAP
  tags: [keycloak, openldap]
  block:
    - name: Relay passwords to the KDC
      dms.platform.service:
        name: openldap
        account: password-relay
        files:
          /usr/local/lib/dms/password-relay:
            content: "{{ lookup('file', 'password_relay.py') }}\n"
            mode: "0755"
          /etc/dms/password-relay.keytab:
            base64: >-
              {{ [openldap_relay]
              | dms.platform.keytab(dms.kerberos.realm, lookup('dms.platform.secret', 'kerberos/service-seed')) }}
            secret: true
        units:
          password-relay:
            description: Passwords, from OpenLDAP to the KDC
            service:
              ExecStart:
                - /usr/local/lib/dms/password-relay
                - /run/password-relay
                - "{{ openldap_relay }}"
                - /etc/dms/password-relay.keytab
                - "{{ dms.kerberos.kdc }}"
              RuntimeDirectory: password-relay
              UMask: "0007"

    - name: Run OpenLDAP
      dms.platform.service:
        name: openldap
        account: openldap
        groups: [password-relay]
        directories:
          /srv/dms/openldap: {}
        files:
          /etc/ldap/dms/slapd.conf:
            template: slapd.conf.j2
          /etc/ldap/dms/host.key:
            content: "{{ lookup('dms.platform.secret', 'hosts/' ~ inventory_hostname ~ '/key') }}"
            secret: true
          /etc/ldap/sasl2/slapd.conf:
            content: "{{ openldap_sasl | dms.platform.key_values(': ') }}"
        units:
          openldap: # not slapd, whose package has a drop-in that would override the unit
            description: OpenLDAP
            also_reads: [/etc/dms/tls/host.crt]
            service:
              ExecStart: [/usr/sbin/slapd, -d, none, -s, 0, -f, /etc/ldap/dms/slapd.conf, -h, "ldaps:/// {{ openldap_socket }}"]
              RuntimeDirectory: openldap
              ReadWritePaths: ["{{ dms.data_root }}/openldap"]
              AmbientCapabilities: CAP_NET_BIND_SERVICE
              CapabilityBoundingSet: CAP_NET_BIND_SERVICE
              AppArmorProfile: -unconfined # Ubuntu's profile knows neither the volume nor the relay

    - name: Bring people and groups up to date
      tags: collections
      dms.platform.directory:
        url: "{{ openldap_socket }}"
        people: "{{ lookup('dms.platform.view', 'accounts', 'disabled', 'groups', 'access_groups') }}"
        realm: "{{ dms.kerberos.realm }}"
        locked_out: "{{ dms.groups.locked_out }}"
        invites: "{{ dms.site.smtp is not none }}"
        readers: >-
          {{ dict(openldap_readers | zip(query('dms.platform.secret', *openldap_readers.values())
          | map('dms.platform.ldap_credential'))) }}
        former_readers: >-
          {{ dict(openldap_readers | zip(query('dms.platform.secret', *openldap_readers.values(), former=true)
          | map('dms.platform.ldap_credential'))) }}
