// How long a graph's agents alone would take, with no overhead at all.

/** For each node, the longest path that ends with it. */
function longestPaths(nodes, lengthOf) {
  const paths = new Map();
  for (const node of nodes) paths.set(node.id, lengthOf(node) + Math.max(0, ...node.after.map((id) => paths.get(id))));
  return paths;
}

/** No schedule beats the critical path, or the total work shared evenly. */
export const lowerBound = (nodes, width) =>
  Math.max(
    ...longestPaths(nodes, ({ seconds }) => seconds).values(),
    nodes.reduce((sum, { seconds }) => sum + seconds, 0) / width,
  );

/** Each level of the graph starts when the one before has ended. In a level, a node takes the first free worker. */
export function inWaves(nodes, width) {
  const levels = longestPaths(nodes, () => 1);
  let total = 0;
  for (const level of new Set(levels.values())) {
    const workers = new Array(width).fill(0);
    for (const { id, seconds } of nodes)
      if (levels.get(id) === level) workers[workers.indexOf(Math.min(...workers))] += seconds;
    total += Math.max(...workers);
  }
  return total;
}
