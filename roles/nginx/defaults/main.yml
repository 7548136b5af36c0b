---
nginx_uploads_at_once: 16
