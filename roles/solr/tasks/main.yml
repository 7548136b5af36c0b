---
- name: Run Solr
  tags: [ckan, solr]
  dms.platform.service:
    name: "{{ solr_name }}"
    account: "{{ solr_name }}"
    directories: "{{ {solr_data: {}} }}"
    files: "{{ solr_all_files }}"
    units: "{{ {solr_name: solr_unit} }}"
