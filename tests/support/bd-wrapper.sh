# The body of the `bd` that bd-wrapper.ts installs. That stub sets $home and $real, then sources this.
#
#   $home/log             "start CALL", "end CALL STATUS", "overlap CALL OTHER" or "server PID" lines
#   $home/args/CALL       the call's arguments, each ended by NUL
#   $home/live/CALL.PID   a process that works for the call; a killed call leaves these behind
#   $home/fault           assignments to the fault's variables, if one is set

is_running() {
  if [ ! -e /proc/self/stat ]; then
    kill -0 "$1" 2>/dev/null
    return
  fi
  { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
  set -- ${stat##*) }
  # A killed process lets go of its locks before it is reaped; PF_EXITING (4) is set from then on.
  [ $(($7 & 4)) -eq 0 ]
}

# Runs a command as part of this call, which lasts as long as it does even if only this shell is killed.
tracked() {
  /bin/sh -c ': >"$0.$$"; exec "$@"' "$home/live/$call" "$@"
}

# Ends when the test disposes of the wrapper, or after ten minutes.
linger='n=0; while [ -e "$0/installed" ] && [ $((n += 1)) -le 3000 ]; do sleep 0.2; done'

fault_applies() {
  [ -n "$kind" ] || return 1
  words= skip=
  for arg; do
    case $skip$arg in
      --actor | --db | --dolt-auto-commit) skip=- ;;
      -*) skip= ;;
      *) words="$words$arg " ;;
    esac
  done
  eval "case \$words in $patterns) ;; *) return 1 ;; esac"
  [ -z "$once" ] || mkdir "$home/spent-$once" 2>/dev/null
}

inflict() {
  case $kind in
    fail) printf '%s\n' "${text:-Error: injected failure}" >&2; finish 1 ;;
    text) printf '%s\n' "${text:-this is not JSON}"; finish 0 ;;
    hang) tracked /bin/sh -c "$linger" "$home"; finish 1 ;;
    delay) tracked sleep "$seconds" ;;
    server)
      # Like a Dolt server, it has a session of its own and inherits every descriptor above stderr.
      $(command -v setsid) /bin/sh -c "$linger" "$home" </dev/null >/dev/null 2>&1 &
      echo "server $!" >>"$home/log"
      ;;
  esac
}

finish() {
  echo "end $call $1" >>"$home/log"
  rm -f "$home/live/$call".*
  exit "$1"
}

reuse=0
while [ -e "$home/args/$$-$reuse" ]; do reuse=$((reuse + 1)); done
call=$$-$reuse
for arg; do printf '%s\0' "$arg"; done >"$home/args/$call"
kind=
. "$home/fault"

# Each call shows itself before it looks for others, so of two that overlap at least one sees the other.
: >"$home/live/$call.$$"
echo "start $call" >>"$home/log"
for marker in "$home"/live/*; do
  other=${marker##*/}
  if [ "${other%.*}" = "$call" ]; then
    continue
  elif is_running "${other#*.}"; then
    echo "overlap $call ${other%.*}" >>"$home/log"
  else
    rm -f "$marker"
  fi
done

fault_applies "$@" || kind=
[ "$when" = after ] || inflict
case $kind in
  fail | text | hang) tracked "$real" "$@" >/dev/null 2>&1 ;;
  *) tracked "$real" "$@" ;;
esac
status=$?
[ "$when" != after ] || inflict
finish $status
