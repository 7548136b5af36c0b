<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by dmsctl. Edits here are undone by the next apply. -->
<config>
  <luceneMatchVersion>9.0</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <updateHandler>
    <updateLog>
      <!-- Atlas never sends an entity to the index a second time. -->
      <str name="syncLevel">fsync</str>
    </updateLog>
    <autoCommit>
      <maxTime>15000</maxTime>
      <openSearcher>false</openSearcher>
    </autoCommit>
    <autoSoftCommit>
      <maxTime>500</maxTime>
    </autoSoftCommit>
  </updateHandler>
  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="df">id</str>
    </lst>
  </requestHandler>
  <!-- Atlas sets this one up for its suggestions, but only if it is there. -->
  <requestHandler name="/terms" class="solr.SearchHandler"/>
</config>
