<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by dmsctl. Edits here are undone by the next apply. -->
<config>
  <luceneMatchVersion>9.0</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <updateHandler>
    <autoCommit>
      <maxTime>15000</maxTime>
      <openSearcher>false</openSearcher>
    </autoCommit>
  </updateHandler>
  <query>
    <filterCache size="512"/>
    <queryResultCache size="512"/>
    <documentCache size="512"/>
  </query>
  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="df">text</str>
    </lst>
  </requestHandler>
</config>
