<#ftl output_format="plainText">
You have an account at ${realmName}. Your user name is ${user.username}.

Set it up here, within ${linkExpirationFormatter(linkExpiration)}:

${link}
