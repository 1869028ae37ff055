# The cast is written in sh, which starts in a millisecond. Each member notes what it does in the run's ledger.

note() { printf '{"pid":%s,%s}\n' $$ "$1" >>"$CHAOS_DIR/ledger"; }

# The highest level that a file has reached.
level() { sed -n 's/^level //p' "$1" 2>/dev/null | sort -n | tail -n 1; }

# Names what the workspace holds.
contents() { cat ./*.txt | cksum | tr ' ' -; }

is_set_up() { [ "$CHAOS_SETUP" = false ] || { [ -f .env ] && [ -f installed/whole ]; }; }
