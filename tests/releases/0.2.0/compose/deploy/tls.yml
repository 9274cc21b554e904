# Laid over docker-compose.yml, this opens Redis to workers on other hosts, with a password and TLS.

services:
  redis:
    command: >-
      redis-server --appendonly yes --maxmemory-policy noeviction
      --requirepass ${REDIS_PASSWORD:?Set it, for example to the output of openssl rand -hex 24}
      --tls-port 6380 --tls-auth-clients no
      --tls-cert-file /tls/redis.crt --tls-key-file /tls/redis.key
    volumes: ['${ROUSE_TLS_DIR:?Set it to the folder that holds redis.crt and redis.key}:/tls:ro']
    ports: ['${ROUSE_REDIS_ADDRESS:?Set it to the HOST:PORT at which other hosts reach Redis}:6380']
