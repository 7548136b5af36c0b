---
redis_settings:
  appendonly: "yes" # queued jobs survive a reboot
