# The demo's agents only pretend to work, but they use the ledger as a real agent does.
set -eu
id=$ROUSE_BEAD_ID
title=$(sed -n "s/^# $id: //p" "$ROUSE_PROMPT_FILE" | head -n 1)

step() {
  printf '%s\n' "$1"
  sleep 0.4
}
