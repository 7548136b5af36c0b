---
- name: Run Solr
  tags: [ckan, solr]
  dms.platform.service:
    name: "{{ solr_name }}"
    account: "{{ solr_name }}"
    directories: "{{ {solr_data: {}} }}"
    files: "{{ solr_files | combine(solr_core.files) | dms.platform.under('/etc/' ~ solr_name) }}"
    units: "{{ {solr_name: solr_unit} }}"
