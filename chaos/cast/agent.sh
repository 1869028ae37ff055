# An implementer or a reviewer. What it does follows from its prompt and its workspace alone, so two calls that
# take the same step are the same call made twice.
. "$CHAOS_CAST/common.sh"
node=$EXECGRAPH_NODE file=$EXECGRAPH_NODE.txt prompt=$(cat)
asks=false beats=2 needs=0 daemon=false
[ "$node" = run ] || . "$CHAOS_DIR/parts/$node"

say() { note "\"event\":\"$1\",\"node\":\"$node\",\"seat\":\"${EXECGRAPH_REVIEW:-implement}\",\"step\":\"$step\""; }

work() {
  while [ $((beats -= 1)) -ge 0 ]; do
    sleep 0.15
    say beat
  done
}

finish() {
  printf '%s\n' "$1" >"$EXECGRAPH_REPORT.draft" && mv "$EXECGRAPH_REPORT.draft" "$EXECGRAPH_REPORT"
  say end
  exit 0
}

if [ "$EXECGRAPH_ROLE" = review ]; then
  step=$(cksum 2>/dev/null <"$file" || contents) beats=2
  say start
  work
  [ "$node" = run ] || [ "$(level "$file")" -ge "$needs" ] ||
    finish "{\"verdict\":\"NEEDS_CHANGES\",\"findings\":[{\"severity\":\"blocking\",\"claim\":\"NEED-$needs\",\"file\":\"$file\",\"line\":1}]}"
  finish '{"verdict":"APPROVED"}'
fi

if $asks && [ ! -f "$file" ] && [ "${prompt#*THE-ANSWER}" = "$prompt" ]; then
  step=ask
  say start
  work
  finish '{"status":"NEEDS_CONTEXT","question":"Which way?"}'
fi

step=$(printf 'NEED-0\n%s\n' "$prompt" | grep -o 'NEED-[0-9]' | sort | tail -n 1)
say start
is_set_up || say unprepared
echo "written by $$" >>"$file"
say wrote
if $daemon; then sleep 600 & fi
work
echo "level ${step#NEED-}" >>"$file"
finish '{"status":"DONE"}'
