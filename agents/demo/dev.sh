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
printf '# %s\n\nWritten by the demo, which runs no model.\n' "$title" >"$id.md"
case $title in
# This edits the check itself, so it waits for a person.
*'the check stricter'*) echo "! grep -n TODO -- *.md" >>check.sh ;;
esac
step "Running the tests"
bd close "$id" --reason "Demo: wrote $id.md for '$title'"
