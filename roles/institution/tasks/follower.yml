---
- name: Follow the registrar
  tags: institution
  dms.platform.service:
    name: "{{ institution_part }}"
    account: "{{ institution_for.account }}" # so that no key to HDFS or CKAN leaves its host
    directories: "{{ institution_for.directories }}"
    files: >-
      {{ 'extensions/institution/follower.py' | dms.platform.host_program(institution_part)
      | combine({institution_follower_file: {'content': institution_follower | to_json, 'secret': true}}) }}
    units: "{{ {institution_part: institution_follower_unit} }}"
