// Loading a graph that a planner has had a hand in. It never sees the file, so a problem names its node, not its line.
import { firstIndex } from '../../graph/collections';
import { parseGraph } from '../../graph/load';
import type { Graph } from '../../graph/model';
import { YamlSource } from '../../graph/yaml-source';
import { type Judged, nodeProblem } from './report';

export interface Loaded {
  text: string;
  graph: Graph;
  warnings: string[];
}

export function loadProposed(text: string, fileName: string): Judged<Loaded> {
  const parsed = parseGraph(text, fileName);
  if (parsed.kind === 'graph')
    return { kind: 'valid', value: { text, graph: parsed.graph, warnings: parsed.warnings } };
  const source = new YamlSource(text, fileName);
  const starts = source.entriesAt([]).flatMap(([key]): { line: number; id?: string }[] => [
    { line: source.lineAt([key]) },
    ...(key.toLowerCase() === 'nodes' ? source.entriesAt([key]) : []).map(([id]) => ({
      line: source.lineAt([key, id]),
      id,
    })),
  ]);
  const problems = parsed.problems.map(({ line, message }) => {
    const id = starts[firstIndex(starts, (start) => start.line > line) - 1]?.id;
    return id === undefined || message.startsWith('Node ') ? message : nodeProblem(id, message);
  });
  return { kind: 'invalid', problems };
}
