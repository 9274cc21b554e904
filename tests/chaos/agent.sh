#!/bin/bash
# The agent of the fault harness. What it logs under $HOME owes nothing to Rouse's own records.
id=$ROUSE_BEAD_ID
number=${id##*-}
note() { echo "$1 $id $ROUSE_RUN_ID ${EPOCHREALTIME/./} ${2:-}" >>"$HOME/agents.log"; }

# Held for as long as this process, or any child of it, lives. The file names the holder's worker.
exec 9>>"$HOME/locks/$id"
if flock -n 9; then echo "$PPID" >"$HOME/locks/$id"; else note overlap "$(<"$HOME/locks/$id")"; fi
note start

# Every tenth bead stays alive until the faults have caught up with it, and then writes to the ledger.
if ((number % 10 == 0)); then
  until [[ -e $HOME/phases/$((number / $1)) ]]; do sleep 0.3; done
  bd comments add "$id" "$ROUSE_RUN_ID" >/dev/null || exit
fi
note end
