---
acme_site: "{{ dms_host.sites | selectattr('acme_part', 'eq', acme_name) | first }}"
acme_name: "{{ acme_part | default(dms_step.part) }}"
acme_home: "{{ dms.data_root }}/{{ acme_name }}"
acme_script: /usr/local/lib/dms/{{ acme_name }}
acme_ca_file: /etc/dms/{{ acme_name }}-ca.crt
# Another name or another CA starts a certificate of its own.
acme_lineage: "{{ acme_site.hostname }}-{{ (acme_site.acme.directory | string | hash('sha256'))[:8] }}"
acme_served: "{{ acme_home }}/served-{{ acme_lineage }}.crt"

acme_unit:
  description: The public certificate
  after: [nginx.service]
  service:
    # Twice an hour is within the CAs' limit of five failures, and picks up a late DNS record.
    ExecStart: [/bin/sh, -c, "while sleep 1800; do {{ acme_script }}; done"]
    ReadWritePaths: ["{{ acme_home }}"]
