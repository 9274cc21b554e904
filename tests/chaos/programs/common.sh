# Read by each program of the fault harness. What they log in $STAGE owes nothing to Rouse's own records.
shopt -s nullglob
id=${ROUSE_BEAD_ID:--}
run=${ROUSE_RUN_ID:--}

note() { echo "$1 $id $run ${EPOCHREALTIME/./} ${2:-}" >>"$STAGE/log"; }

# If a fault is aimed at the point $1, waits there until it has struck, and succeeds. See ../aims.ts.
hold() {
  [[ -e $STAGE/aimed/$1 ]] && mv "$STAGE/aimed/$1" "$STAGE/held/$1" 2>/dev/null || return
  note held "$1"
  bash -c 'while [[ -e $0 ]] && ((SECONDS < 60)); do sleep 0.05; done' "$STAGE/held/$1" || exit
}

# A workspace must hold what `setup` made for this very commit, and nothing that an earlier program left.
inspect_workspace() {
  local wanted installed
  read -r wanted <deps.lock
  read -r installed <installed/version
  [[ $installed == "$wanted" && ! -e build/junk ]] || note unclean "$PWD"
  [[ -d build ]] && : >build/junk
}
