---
requires_ansible: ">=2.22.0"

# The modules of site.yml and status.yml that need nothing else of the controller.
plugin_routing:
  modules:
    ckan_site: {action_plugin: dms.platform.in_session}
    databases: {action_plugin: dms.platform.in_session}
    directory: {action_plugin: dms.platform.in_session}
    hdfs_cluster: {action_plugin: dms.platform.in_session}
    hdfs_collections: {action_plugin: dms.platform.in_session}
    hdfs_storage: {action_plugin: dms.platform.in_session}
    health: {action_plugin: dms.platform.in_session}
    nifi_access: {action_plugin: dms.platform.in_session}
    nifi_flow: {action_plugin: dms.platform.in_session}
    principals: {action_plugin: dms.platform.in_session}
    ranger_passwords: {action_plugin: dms.platform.in_session}
    ranger_plugin: {action_plugin: dms.platform.in_session}
    ranger_policies: {action_plugin: dms.platform.in_session}
    realm: {action_plugin: dms.platform.in_session}
    vault_objects: {action_plugin: dms.platform.in_session}
