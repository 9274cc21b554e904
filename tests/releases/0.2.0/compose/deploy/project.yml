# Laid over docker-compose.yml, this runs a project of yours in place of the demo. See docs/deploying.md.

x-agents: &agents ${ROUSE_PROJECT_DIR:?Set it to the folder in which you ran rouse init}/agents:/project/agents:ro
x-state: &state ${ROUSE_PROJECT_DIR}/.rouse:/state/rouse

x-reader: &reader
  volumes: [*agents]

# A worker gets the repository's .git, and neither your checkout nor the ledger.
x-worker: &worker
  volumes: [*agents, '${ROUSE_PROJECT_DIR}/.git:/project/.git']
  env_file: ['${ROUSE_KEYS_FILE:-/dev/null}']

services:
  setup:
    command: [--version]
  ledger:
    volumes: [*agents, *state]
  api:
    volumes: [*agents, *state]
  watcher: *reader
  hwlab-agent-mgr: *reader
  hwlab-agent-worker: *reader
  dev: *worker
  qa: *worker
  eng-mgr: *worker
