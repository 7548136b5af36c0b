<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by dmsctl. Edits here are undone by the next apply. -->
<authorizers>
  <userGroupProvider>
    <identifier>user-file</identifier>
    <class>org.apache.nifi.authorization.FileUserGroupProvider</class>
    <property name="Users File">/srv/dms/nifi/users.xml</property>
    <property name="Initial User Identity dmsctl">CN=dmsctl apply</property>
  </userGroupProvider>
  <accessPolicyProvider>
    <identifier>policy-file</identifier>
    <class>org.apache.nifi.authorization.FileAccessPolicyProvider</class>
    <property name="Authorizations File">/srv/dms/nifi/authorizations.xml</property>
    <property name="User Group Provider">user-file</property>
    <!-- No host's certificate has a space in its name. -->
    <property name="Initial Admin Identity">CN=dmsctl apply</property>
  </accessPolicyProvider>
  <authorizer>
    <identifier>policies</identifier>
    <class>org.apache.nifi.authorization.StandardManagedAuthorizer</class>
    <property name="Access Policy Provider">policy-file</property>
  </authorizer>
</authorizers>
