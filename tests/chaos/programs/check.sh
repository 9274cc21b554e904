# `verify`. It logs each commit that passes.
. "$STAGE/common.sh"
inspect_workspace
hold check

status=0
fail() { echo "$1"; status=1; }
for file in broken/*; do fail "$file"; done
# A flaky change fails the first check that it is in.
for file in flaky/*; do
  [[ -e $STAGE/seen/${file#*/} ]] || { : >"$STAGE/seen/${file#*/}"; note flaked; fail "$file"; }
done
for file in clash/*; do
  [[ ${file%.*} != "${before%.*}" ]] || fail "$file"
  before=$file
done
((status == 0)) && note passed "$("$REAL_GIT" rev-parse HEAD)"
exit $status
