---
postgresql_settings: {}
