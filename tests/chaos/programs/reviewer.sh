# The reviewing role. It asks for changes to every third bead, once.
. "$STAGE/common.sh"
while read -r line; do
  [[ $line =~ ^Review\ the\ work\ of\ [^\ ]+\ on\ ([^:]+): ]] && subject=${BASH_REMATCH[1]} && break
done
number=${subject##*-}
read -r work <"work/$((number % 16))/$subject"
hold review

if ((number % 3 == 0)) && [[ ! -e $STAGE/seen/$subject ]]; then
  : >"$STAGE/seen/$subject"
  id=$subject run=$work note reject
  verdict='Changes: Once more'
else
  id=$subject run=$work note approve
  verdict='Approve: Fine'
fi
bd close "$id" --reason "$verdict" >/dev/null || { note quit; exit 1; }
