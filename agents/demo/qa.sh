. "$(dirname "$0")/common.sh"

step "Reading $id: $title"
for check in 'the usual path' 'empty input' 'a lost connection'; do
  step "Checking $check"
  echo "ok: $check" >>report.txt
done
bd close "$id" --reason "Demo: three checks, noted in report.txt"
