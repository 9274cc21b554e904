# With no settings this runs the demo team on an embedded ledger in a volume.
# docs/deploying.md shows how to run your own project, and workers on other hosts.

x-rouse: &rouse
  image: rouse
  # `setup` builds it. An image of this name in a registry is somebody else's.
  pull_policy: never
  init: true
  restart: unless-stopped
  user: ${ROUSE_USER:-1000:1000}
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  environment: &environment
    REDIS_URL: redis://:${REDIS_PASSWORD:-}@redis:6379
    ROUSE_PROJECT: ${ROUSE_PROJECT:-rouse}
    ROUSE_LOG_LEVEL: ${ROUSE_LOG_LEVEL:-}
    TZ: ${TZ:-UTC}
  volumes: [project:/project]
  depends_on: &needs
    redis: { condition: service_healthy }
    setup: { condition: service_completed_successfully }
  healthcheck:
    # A service touches this file for as long as it runs and reaches Redis.
    test: find "$$ROUSE_HEALTH_FILE" -newermt '-15 seconds' | grep -q .
    interval: 5s
    start_period: 30s
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: '3' }

# Workers get no ledger and no state. They stop before the ledger service, which records how their runs end.
x-worker: &worker
  <<: *rouse
  volumes: [project:/project, work:/work]
  stop_grace_period: 60s
  depends_on:
    <<: *needs
    ledger: { condition: service_started }

services:
  # The image's own entrypoint drops root.
  redis:
    image: redis:8
    init: true
    restart: unless-stopped
    command:
      [
        redis-server,
        --appendonly,
        'yes',
        --maxmemory-policy,
        noeviction,
        --protected-mode,
        'no',
        --requirepass,
        '${REDIS_PASSWORD:-}',
      ]
    volumes: [redis:/data]
    healthcheck:
      test: redis-cli ping | grep -qE 'PONG|NOAUTH'
      interval: 2s
      start_period: 30s

  # Builds the image, and lays out the demo the first time.
  setup:
    image: rouse
    pull_policy: build
    build:
      context: .
      args: { AGENT_PACKAGES: '${ROUSE_AGENT_PACKAGES:-}', DEBIAN_PACKAGES: '${ROUSE_DEBIAN_PACKAGES:-}' }
    user: ${ROUSE_USER:-1000:1000}
    command: [demo, --prepare, /project]
    volumes: [project:/project, state:/state]

  ledger:
    <<: *rouse
    command: [serve, ledger]
    # The secrets of the receivers in $notify. No worker gets them.
    env_file: ['${ROUSE_NOTIFY_FILE:-/dev/null}']
    environment:
      <<: *environment
      ROUSE_PUBLIC_URL: ${ROUSE_PUBLIC_URL:-http://127.0.0.1:${ROUSE_PORT:-7420}}
    volumes: [project:/project, state:/state]

  watcher:
    <<: *rouse
    command: [serve, watcher]

  dev:
    <<: *worker
    command: [serve, worker, --role, dev]

  qa:
    <<: *worker
    command: [serve, worker, --role, qa]

  eng-mgr:
    <<: *worker
    command: [serve, worker, --role, eng-mgr]

  hwlab-agent-mgr:
    <<: *worker
    command: [serve, hwlab-agent-mgr]

  hwlab-agent-worker:
    <<: *worker
    command: [serve, hwlab-agent-worker]

  api:
    <<: *rouse
    command: [serve, api]
    environment:
      <<: *environment
      ROUSE_PORT: ${ROUSE_PORT:-7420}
      ROUSE_TOKEN: ${ROUSE_TOKEN:-}
    volumes: [project:/project, state:/state]
    ports: ['127.0.0.1:${ROUSE_PORT:-7420}:${ROUSE_PORT:-7420}']

volumes:
  project:
  redis:
  state:
  work:
