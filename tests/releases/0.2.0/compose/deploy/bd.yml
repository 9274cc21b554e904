# Laid over deploy/project.yml, this gives the ledger service your .beads and your own bd.

services:
  ledger:
    volumes:
      - ${ROUSE_PROJECT_DIR}/.beads:/project/.beads
      - ${ROUSE_BD:?Set it to a Linux binary of the bd version that wrote your ledger}:/usr/local/bin/bd:ro
    environment:
      BEADS_DIR: /project/.beads
      # For a ledger on a Dolt server. Each is passed on only if it is set.
      BEADS_DOLT_SERVER_HOST:
      BEADS_DOLT_SERVER_PORT:
      BEADS_DOLT_SERVER_USER:
      BEADS_DOLT_PASSWORD:
    extra_hosts: ['host.docker.internal:host-gateway']
