# The fake agent: it sleeps, then writes one file. Two files in the folder $1 record when it starts and ends.
marks="$1/$EXECGRAPH_NODE"
echo >> "$marks.started"
read -r seconds < "$marks.seconds"
[ "$seconds" = 0 ] || sleep "$seconds"
echo "$EXECGRAPH_NODE" > "$EXECGRAPH_NODE.txt"
echo >> "$marks.ended"
