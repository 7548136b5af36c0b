---
- name: Follow HDFS or CKAN
  tags: [atlas, catalogue]
  dms.platform.service:
    name: "{{ catalogue_name }}"
    account: "{{ catalogue_for.account }}" # so that no key to HDFS or CKAN leaves its host
    directories: "{{ {catalogue_data: {}} }}"
    files: >-
      {{ 'extensions/catalogue/follower.py' | dms.platform.host_program(catalogue_name)
      | combine({catalogue_file: {'content': catalogue_settings | to_json, 'secret': true}}) }}
    units: "{{ {catalogue_name: catalogue_unit} }}"
