. "$STAGE/common.sh"
mkdir -p installed
# A `setup` that is cut short leaves this, which no later program may find.
echo half >installed/version
if [[ $run == - ]]; then hold check-setup; else hold setup; fi
read -r version <deps.lock
echo "$version" >installed/version
