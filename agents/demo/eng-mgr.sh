. "$(dirname "$0")/common.sh"

step "Reading $id: $title"
case $title in
'Question on '*)
  bd close "$id" --reason "Yes. Ask for an account only after the payment."
  ;;
*)
  step "Splitting it between dev and qa"
  short=$(printf '%s' "$title" | cut -d ' ' -f 1-12)
  build=$(bd create "Build: $short" --parent "$id" --labels dev --silent)
  bd create "Test: $short" --parent "$id" --labels qa --deps "$build"
  ;;
esac
