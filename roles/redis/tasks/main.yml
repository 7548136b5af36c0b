---
- name: Run Redis
  tags: [ckan, redis]
  vars:
    redis_fixed_settings:
      port: 0
      unixsocket: /run/redis/redis.sock
      unixsocketperm: 660
      dir: "{{ dms.data_root }}/redis"
  dms.platform.service:
    name: redis
    account: redis
    directories:
      /srv/dms/redis: {}
    files:
      /etc/redis/dms.conf:
        content: "{{ redis_settings | combine(redis_fixed_settings) | dms.platform.key_values(' ') }}"
    units:
      redis-server:
        description: Redis
        service:
          ExecStart: [/usr/bin/redis-server, /etc/redis/dms.conf]
          RuntimeDirectory: redis
          ReadWritePaths: ["{{ dms.data_root }}/redis"]
