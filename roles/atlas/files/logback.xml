<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by dmsctl. Edits here are undone by the next apply. -->
<configuration>
  <appender name="journal" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%p %c{0}: %m%n%ex{1}</pattern>
    </encoder>
  </appender>
  <!-- It would quote each search. -->
  <logger name="org.janusgraph.graphdb.database.IndexSerializer" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="journal"/>
  </root>
</configuration>
