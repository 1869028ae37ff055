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

/** The time if each level of the graph waits for the one before. Within a level, a node takes the first free slot. */
export function inWaves(nodes, width) {
  const levels = longestPaths(nodes, () => 1);
  let total = 0;
  for (const level of new Set(levels.values())) {
    const slots = new Array(width).fill(0);
    for (const { id, seconds } of nodes)
      if (levels.get(id) === level) slots[slots.indexOf(Math.min(...slots))] += seconds;
    total += Math.max(...slots);
  }
  return total;
}
