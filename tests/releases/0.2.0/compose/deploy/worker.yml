# Workers of one role, on another host than the ledger's. See docs/deploying.md.

services:
  worker:
    image: rouse
    pull_policy: build
    build:
      context: ..
      args: { AGENT_PACKAGES: '${ROUSE_AGENT_PACKAGES:-}' }
    command: [serve, worker, --role, '${ROUSE_ROLE:-dev}']
    init: true
    restart: unless-stopped
    stop_grace_period: 60s
    user: ${ROUSE_USER:-1000:1000}
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    env_file: ['${ROUSE_KEYS_FILE:-/dev/null}']
    environment:
      REDIS_URL: rediss://:${REDIS_PASSWORD:?}@${ROUSE_REDIS_ADDRESS:?}
      ROUSE_PROJECT: ${ROUSE_PROJECT:-rouse}
      NODE_EXTRA_CA_CERTS: /tls/redis.crt
    volumes:
      - ${ROUSE_PROJECT_DIR:?Set it to a folder with a copy of the project's agents folder}/agents:/project/agents:ro
      - ${ROUSE_TLS_DIR:?Set it to the folder that holds redis.crt}/redis.crt:/tls/redis.crt:ro
      - work:/work

volumes:
  work:
