import type { Graph } from '../graph/model';
import { loadGraph } from '../api/graph-file';
import { warn } from './output';

export async function graphFrom(file: string): Promise<Graph> {
  const { graph, warnings } = await loadGraph(file);
  for (const warning of warnings) warn(`Warning: ${warning}`);
  return graph;
}
