<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by dmsctl. Edits here are undone by the next apply. -->
<configuration>
  <appender name="journal" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%p %c{0}: %m%n%ex{1}</pattern>
    </encoder>
  </appender>
  <logger name="org.apache.nifi.runtime" level="INFO"/>
  <!-- What admins ask their flows to log. -->
  <logger name="org.apache.nifi.processors.standard.LogAttribute" level="INFO"/>
  <logger name="org.apache.nifi.processors.standard.LogMessage" level="INFO"/>
  <root level="WARN">
    <appender-ref ref="journal"/>
  </root>
</configuration>
