<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by dmsctl. Edits here are undone by the next apply. -->
<stateManagement>
  <local-provider>
    <id>local</id>
    <class>org.apache.nifi.controller.state.providers.local.WriteAheadLocalStateProvider</class>
    <property name="Directory">/srv/dms/nifi/state</property>
  </local-provider>
</stateManagement>
