---
transfers_at_once: 4
