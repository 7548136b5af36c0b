---
acme_home: "{{ dms.data_root }}/acme"
# Another name or another CA starts a certificate of its own.
acme_lineage: "{{ dms.ckan.hostname }}-{{ (dms.ckan.acme.directory | string | hash('sha256'))[:8] }}"
acme_served: "{{ acme_home }}/served-{{ acme_lineage }}.crt"
