---
hue_workers: 2
hue_threads: 16
hue_settings: {}
