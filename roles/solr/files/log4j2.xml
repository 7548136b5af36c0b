<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by dmsctl. Edits here are undone by the next apply. -->
<Configuration>
  <Appenders>
    <Console name="journal">
      <PatternLayout pattern="%p %c{1}: %m%n"/>
    </Console>
  </Appenders>
  <Loggers>
    <Root level="warn">
      <AppenderRef ref="journal"/>
    </Root>
  </Loggers>
</Configuration>
