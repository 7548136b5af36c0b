---
- name: ACME
  tags: [ckan, acme]
  block:
    - name: Keep the public certificate renewed
      dms.platform.service:
        name: "{{ acme_name }}"
        files: >-
          {{ {acme_script: {'template': 'acme.sh.j2', 'mode': '0755'},
          acme_ca_file: {'content': acme_site.acme.ca or ''}} }}
        units: "{{ {'dms-' ~ acme_name: acme_unit} }}"

    - name: Ask for the first certificate
      ansible.builtin.command:
        cmd: "{{ acme_script }}"
        creates: "{{ acme_served }}"
      register: acme_request
      changed_when: acme_request.changed and acme_request.rc == 0
      failed_when: false # DNS may be days away

    - name: Say that there is none yet
      ansible.builtin.debug:
        msg: |-
          ACME has not issued a certificate for {{ acme_site.hostname }}. The host keeps asking, and serves the platform's own until then.
          {{ acme_request.stdout }} {{ acme_request.stderr }}
      when: acme_request.rc != 0
