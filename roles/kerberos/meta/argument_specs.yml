---
argument_specs:
  kdc:
    short_description: An MIT KDC and its principals
    options:
      kerberos_ticket_life:
        type: str
        description: The longest life of a ticket, for principals made from now on.
      kerberos_renewable_life:
        type: str
        description: How long such a ticket can be renewed.
