# A fake implementer or reviewer. It derives its `step` from its prompt and its workspace alone, so two calls with the
# same step are one call made twice.
. "$CHAOS_FAKES/common.sh"
node=$EXECGRAPH_NODE file=$EXECGRAPH_NODE.txt prompt=$(cat)
asks=false ticks=2 needs=0 daemon=false
[ ! -f "$CHAOS_DIR/settings/$node" ] || . "$CHAOS_DIR/settings/$node"
told=$(printf %s "$prompt" | grep -o 'TOLD-[0-9]*' | sort -u | tr '\n' ' ')

log() { record "\"event\":\"$1\",\"node\":\"$node\",\"role\":\"${EXECGRAPH_REVIEW:-implement}\",\"step\":\"$step\",\"told\":\"$told\""; }

# Stays busy for a while, and shows in the ledger that it is still alive.
work() {
  while [ $((ticks -= 1)) -ge 0 ]; do
    sleep 0.15
    log tick
  done
}

# Takes a fault that was armed under this name, if there is one. `$armed` is then true or false, at random.
take() {
  mv "$CHAOS_DIR/$1" "$CHAOS_DIR/$1.$self" 2>/dev/null && read -r armed <"$CHAOS_DIR/$1.$self"
}

# Tries something without its change, and may die before it has brought that back.
work_with_stash() {
  log stashed
  "$CHAOS_GIT" stash --include-untracked || return
  record "\"event\":\"fault\",\"kind\":\"stash\",\"killed\":[$($armed && echo "$self")]"
  if $armed; then kill -9 $$; fi
  work
  "$CHAOS_GIT" stash pop
}

finish() {
  report=$1
  case $1 in *DONE* | *APPROVED*)
    if take largest; then
      record '"event":"fault","kind":"largest report"'
      report=$(cat "$CHAOS_DIR/reports/$EXECGRAPH_ROLE")
    fi
    ;;
  esac
  printf '%s\n' "$report" >"$EXECGRAPH_REPORT.draft" && mv "$EXECGRAPH_REPORT.draft" "$EXECGRAPH_REPORT"
  log end
  exit 0
}

if [ "$EXECGRAPH_ROLE" = review ]; then
  step=$(cksum 2>/dev/null <"$file" || checksum) ticks=2
  log start
  work
  [ "$node" = run ] || [ "$(level "$file")" -ge "$needs" ] ||
    finish "{\"verdict\":\"NEEDS_CHANGES\",\"findings\":[{\"severity\":\"blocking\",\"claim\":\"NEED-$needs\",\"file\":\"$file\",\"line\":1}]}"
  finish '{"verdict":"APPROVED"}'
fi

if $asks && [ ! -f "$file" ] && ! printf %s "$prompt" | grep -q THE-ANSWER; then
  step=ask
  log start
  work
  finish '{"status":"NEEDS_CONTEXT","question":"Which way?"}'
fi

step=$(printf 'NEED-0\n%s\n' "$prompt" | grep -o 'NEED-[0-9]' | sort | tail -n 1)
log start
is_set_up || log unprepared
case $node in followup-*) printf %s "$prompt" | sed -n '/^## The goal/,$p' | grep -o -m 1 'FOLLOW-[0-9]*' >>"$file" ;; esac
echo "written by $self" | tr -d '"' >>"$file"
log wrote
if $daemon; then sleep 600 & fi
if take stash; then work_with_stash; else work; fi
echo "level ${step#NEED-}" >>"$file"
finish '{"status":"DONE"}'
