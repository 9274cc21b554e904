# The agent. A bead's title is its kind, which ../graph.ts explains.
. "$STAGE/common.sh"
number=${id##*-}

# Held for as long as this process, or any child of it, lives. The file names the holder's run.
exec 9>>"$STAGE/locks/$id"
if flock -n 9; then echo "$run" >"$STAGE/locks/$id"; else note overlap "$(<"$STAGE/locks/$id")"; fi

reason=
while read -r line; do
  case $line in
    "# $id: "*) kind=${line#*: } ;;
    '## The last failure'*) read -r && read -r reason ;;
  esac
done
note start "$reason"
inspect_workspace

# Each bead waits for one ticket, so that the work lasts as long as the faults do.
if [[ ! -e $STAGE/admitted/$id ]]; then
  read -r -n 1 -t 600 <>"$STAGE/tickets" || exit
  : >"$STAGE/admitted/$id"
  note admitted
fi

if hold write || ((number % 10 == 0)); then
  bd comments add "$id" "$run" >/dev/null || { note quit; exit 1; }
fi

echo "$run" >"work/$((number % 16))/$id"
quality=good
case $kind in
  bad | hopeless)
    if [[ $kind == bad && $reason == 'The check'* ]]; then
      rm -f "broken/$id"
    else
      : >"broken/$id"
      quality=bad
    fi
    ;;
  flaky) : >"flaky/$id" ;;
  conflicting) echo "$id" >shared.txt ;;
  clashing)
    : >"clash/$((number / 2)).$id"
    pair=("clash/$((number / 2))".*)
    ((${#pair[@]} == 1)) || rm "clash/$((number / 2)).$id"
    ;;
esac
note end "$quality"
