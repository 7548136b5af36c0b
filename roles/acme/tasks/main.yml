---
- name: ACME
  tags: [ckan, acme]
  block:
    - name: Keep the public certificate renewed
      dms.platform.service:
        name: acme
        files:
          /usr/local/lib/dms/acme:
            content: "{{ lookup('template', 'acme.sh.j2') }}"
            mode: "0755"
          /etc/dms/acme-ca.crt:
            content: "{{ dms.ckan.acme.ca or '' }}"
        units:
          dms-acme:
            description: The public certificate
            after: [nginx.service]
            service:
              # Twice an hour is within the CAs' limit of five failures, and picks up a late DNS record.
              ExecStart: [/bin/sh, -c, "while sleep 1800; do /usr/local/lib/dms/acme; done"]
              ReadWritePaths: ["{{ acme_home }}"]

    - name: Ask for the first certificate
      ansible.builtin.command:
        cmd: /usr/local/lib/dms/acme
        creates: "{{ acme_served }}"
      register: acme_request
      changed_when: acme_request.changed and acme_request.rc == 0
      failed_when: false # DNS may be days away

    - name: Say that there is none yet
      ansible.builtin.debug:
        msg: |-
          ACME has not issued a certificate for {{ dms.ckan.hostname }}. The host keeps asking, and serves the platform's own until then.
          {{ acme_request.stdout }} {{ acme_request.stderr }}
      when: acme_request.rc != 0
