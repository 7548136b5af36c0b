---
- name: Write what the roles make of people's text
  hosts: all
  connection: local
  gather_facts: false
  vars:
    dms_run: {planned_secrets: []}
    dms_step: {part: acme}
  vars_files:
    - "{{ roles }}/acme/vars/main.yml"
    - "{{ roles }}/ckan/defaults/main.yml"
    - "{{ roles }}/ckan/vars/main.yml"
    - "{{ roles }}/hdfs/vars/main.yml"
    - "{{ roles }}/keycloak/vars/main.yml"
  tasks:
    - name: Write them as one document
      ansible.builtin.copy:
        dest: "{{ dms.folder }}/written.json"
        content: "{{ written | to_json }}"
        mode: "0600"
      vars:
        written:
          ckan.ini: "{{ ckan_files['/etc/ckan/ckan.ini'].content }}"
          secrets.ini: "{{ ckan_files['/etc/ckan/secrets.ini'].content }}"
          hdfs-site.xml: "{{ hdfs_site | combine(dms.hdfs.settings) | dms.platform.hadoop_xml }}"
          index.html: "{{ lookup('template', roles ~ '/landing_page/templates/index.html.j2') }}"
          acme.sh: "{{ lookup('template', roles ~ '/acme/templates/acme.sh.j2') }}"
          mail: "{{ keycloak_mail.smtpServer }}"
          people: "{{ lookup('dms.platform.view', 'accounts', 'organizations', 'passwords') | from_json }}"
