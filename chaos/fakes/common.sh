# Shared by the fakes, which record what they do in the run's ledger. They are in sh because it starts in a millisecond.

# Pids repeat from one sandbox to the next. There, a process is known by its namespace and its start, as in `idOf`.
self=$$
if [ "$(cat /proc/1/comm 2>/dev/null)" = bwrap ]; then
  self="\"$(readlink /proc/$$/ns/pid | tr -dc 0-9)-$(cut -d ' ' -f 22 /proc/$$/stat)\""
fi

record() { printf '{"pid":%s,%s}\n' "$self" "$1" >>"$CHAOS_DIR/ledger"; }

# The highest level that a file has reached.
level() { sed -n 's/^level //p' "$1" 2>/dev/null | sort -n | tail -n 1; }

# Identifies the workspace's tree, so that the oracle can match a check that passed to a commit.
checksum() { cat ./*.txt | cksum | tr ' ' -; }

is_set_up() { [ "$CHAOS_SETUP" = false ] || { [ -f .env ] && [ -f installed/whole ]; }; }
