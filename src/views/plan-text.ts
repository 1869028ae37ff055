import stringWidth from 'string-width';
import type { Analysis } from '../graph/analysis';
import type { Graph, GraphNode } from '../graph/model';
import type { Forecast } from '../policy/forecast';
import { printable } from '../text/escape';
import { shortList } from '../text/excerpt';
import { factsOf, headingOf, listsOf, nodeLabel, phasesWithNodes } from './plan-facts';
import { fit, inline, wrap } from './screen';

const MAX_ID_COLUMN = 24;
const FACT_COLUMN = 15;
const MIN_ROOM = 10;

const clip = (text: string, room: number): string => fit(inline(text), Math.max(room, MIN_ROOM));

function drawPhase(nodes: GraphNode[], idColumn: number, width: number): string[] {
  return nodes.flatMap((node, index) => {
    const [branch, trunk] = index === nodes.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    // An id is never clipped, since it is typed into commands.
    const id = printable(node.id);
    const start = `${branch}${id}${' '.repeat(Math.max(idColumn - stringWidth(id), 0))}  `;
    const line = start + clip(nodeLabel(node), width - stringWidth(start));
    if (node.dependsOn.length === 0) return line;
    const indent = trunk.padEnd(trunk.length + idColumn + 2);
    return [line, indent + clip(`after ${shortList(node.dependsOn, 6)}`, width - indent.length)];
  });
}

export function planText(graph: Graph, analysis: Analysis, width: number, forecast?: Forecast): string {
  const hang = (start: string, text: string): string[] =>
    wrap(inline(text), Math.max(width - start.length, MIN_ROOM)).map(
      (line, index) => (index ? ' '.repeat(start.length) : start) + line,
    );
  const phases = phasesWithNodes(graph, analysis);
  const idColumn = Math.min(
    MAX_ID_COLUMN,
    Math.max(...phases.flatMap(({ nodes }) => nodes.map(({ id }) => stringWidth(id)))),
  );
  const blocks = [
    hang('', headingOf(graph)),
    [`Strategy: ${analysis.strategy}`, ...hang('', analysis.justification)],
    ...phases.map(({ name, nodes }) => [name, ...drawPhase(nodes, idColumn, width)]),
    ...listsOf(analysis).map(([title, items]) => [title, ...items.flatMap((item) => hang('- ', item))]),
    factsOf(analysis, forecast).flatMap(([name, value]) => hang(name.padEnd(FACT_COLUMN), value)),
  ];
  return blocks.map((lines) => lines.join('\n')).join('\n\n');
}
