<?xml version="1.0" encoding="UTF-8"?>
<!-- In place of the war's own. Atlas has no setting that turns Kafka or ZooKeeper off. -->
<beans xmlns="http://www.springframework.org/schema/beans" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xmlns:context="http://www.springframework.org/schema/context" xmlns:aop="http://www.springframework.org/schema/aop"
       xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
         http://www.springframework.org/schema/context http://www.springframework.org/schema/context/spring-context.xsd
         http://www.springframework.org/schema/aop http://www.springframework.org/schema/aop/spring-aop.xsd">
  <aop:config proxy-target-class="true"/>
  <bean class="org.springframework.beans.factory.config.MethodInvokingBean">
    <property name="targetObject" ref="curatorFactory"/>
    <property name="targetMethod" value="close"/>
  </bean>
  <context:component-scan base-package="org.apache.atlas">
    <context:exclude-filter type="regex" expression=".*\.(EntityNotificationListenerV2|NotificationEntityChangeListener)"/>
  </context:component-scan>
</beans>
