# yaml-language-server: $schema=../../cli/dmsctl/platform.schema.json
---
domain: ckan.test
hosts:
  portal: {services: [ckan], volume: 5 GB, public: true}
ckan:
  max_upload: 1 GB
