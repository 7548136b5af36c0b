---
kerberos_ticket_life: 24h
kerberos_renewable_life: 7d
