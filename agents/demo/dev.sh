. "$(dirname "$0")/common.sh"

step "Reading $id: $title"
case $title in
*checkout*)
  if ! grep -q 'ANSWER:' "$ROUSE_PROMPT_FILE"; then
    rouse ask "$id" "May a guest check out without an account?"
    exit
  fi
  ;;
esac
step "Writing the change"
printf '# %s\n\nWritten by the demo, which runs no model.\n' "$title" >change.md
step "Running the tests"
bd close "$id" --reason "Demo: wrote change.md for '$title'"
