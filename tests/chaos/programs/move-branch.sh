# A git that moves a bead's branch (the point `saving`), or puts beads' work on the merge branch (`landing`).
. "$STAGE/common.sh"
aims=("$STAGE"/aimed/*-{saving,landing})
((${#aims[@]} > 0)) || exec "$REAL_GIT" "$@"

point=saving
if [[ $* == *rouse/integration* ]]; then
  [[ $* =~ \ ([0-9a-f]{40})[\ :] ]]
  [[ $("$REAL_GIT" log -1 --format=%B "${BASH_REMATCH[1]}") == *$'\nBead: '* ]] || exec "$REAL_GIT" "$@"
  point=landing
fi
hold "before-$point"
"$REAL_GIT" "$@" || exit
hold "after-$point"
exit 0
