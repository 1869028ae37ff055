# check.sh <node> <level> <dependency>...   Passes if the node's file has that level and its dependencies' files exist.
# check.sh tree [<node> <node>]             Fails if both nodes' files exist and neither has level 3.
. "$CHAOS_FAKES/common.sh"
name=$1
shift

fail() {
  echo "$1"
  record "\"event\":\"failed\",\"check\":\"$name\""
  exit 1
}

sleep "${CHAOS_CHECK_SECONDS:-0.2}"
is_set_up || fail 'The workspace is not set up.'
if [ "$name" = tree ]; then
  [ $# = 0 ] || [ ! -f "$1.txt" ] || [ ! -f "$2.txt" ] || grep -q '^level 3' "$1.txt" "$2.txt" || fail NEED-3
else
  [ "$(level "$name.txt")" -ge "$1" ] || fail "NEED-$1"
  shift
  for dependency; do [ -f "$dependency.txt" ] || fail "$dependency is missing."; done
fi
record "\"event\":\"passed\",\"check\":\"$name\",\"checksum\":\"$(checksum)\""
