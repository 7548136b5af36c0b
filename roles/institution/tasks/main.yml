---
- name: Run the registrar
  tags: [keycloak, institution]
  dms.platform.service:
    name: institution-registrar
    account: dms-registrar
    files: "{{ 'extensions/institution/service.py' | dms.platform.host_program('institution-registrar') | combine(institution_files) }}"
    units:
      institution-registrar:
        description: Accounts of the institution's people
        after: [openldap.service]
        outbound: true
        service:
          WorkingDirectory: /usr/local/lib/dms/institution-registrar
          ExecStart: [/usr/bin/python3, -Bum, dms.extensions.institution.service, /etc/dms/institution-registrar.json]
          Environment: {LC_ALL: C.UTF-8}
          RuntimeDirectory: institution-registrar
          UMask: "0" # each of its sockets checks who calls
