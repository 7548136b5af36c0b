<#import "template.ftl" as layout>
<@layout.emailLayout>
<p>You have an account at ${realmName}. Your user name is <b>${user.username}</b>.</p>
<p><a href="${link}">Set it up</a> within ${linkExpirationFormatter(linkExpiration)}.</p>
</@layout.emailLayout>
