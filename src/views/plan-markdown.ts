import type { Analysis } from '../graph/analysis';
import type { Graph, GraphNode } from '../graph/model';
import type { Forecast } from '../policy/forecast';
import { markdownText } from '../text/escape';
import { factsOf, headingOf, listsOf, nodeLabel, phasesWithNodes } from './plan-facts';

function rowOf(node: GraphNode): string {
  const files = node.access === 'read' ? 'nothing' : node.files.join(', ') || 'anywhere';
  return `| ${[node.id, nodeLabel(node), node.dependsOn.join(', '), files].map(markdownText).join(' | ')} |`;
}

export function planMarkdown(graph: Graph, analysis: Analysis, forecast?: Forecast): string {
  const blocks = [
    [`## ${markdownText(headingOf(graph))}`],
    [`**Strategy: ${analysis.strategy}.** ${markdownText(analysis.justification)}`],
    factsOf(analysis, forecast).map(([name, value]) => `- **${name}:** ${markdownText(value)}`),
    ...phasesWithNodes(graph, analysis).flatMap(({ name, nodes }) => [
      [`### ${name}`],
      ['| Node | Goal | Depends on | Writes |', '|---|---|---|---|', ...nodes.map(rowOf)],
    ]),
    ...listsOf(analysis).flatMap(([title, items]) => [
      [`### ${title}`],
      items.map((item) => `- ${markdownText(item)}`),
    ]),
  ];
  return blocks.map((lines) => lines.join('\n')).join('\n\n');
}
