import type { Analysis } from '../graph/analysis';
import type { Graph, GraphNode } from '../graph/model';
import { printable } from '../text/escape';
import { head } from '../text/excerpt';
import { nodeLabel, phasesWithNodes } from './plan-facts';

/** Mermaid reads HTML, Markdown and directives inside labels, so all but plain characters become its entity codes. */
const escape = (text: string): string =>
  printable(text).replace(/[^\p{L}\p{M}\p{N} ,.'()/…-]/gu, (char) => `#${char.codePointAt(0)};`);

export function planMermaid(graph: Graph, analysis: Analysis): string {
  // An id may be anything, Mermaid's own keywords included.
  const keys = new Map(graph.nodes.map(({ id }, index) => [id, `n${index}`]));
  const box = (node: GraphNode): string =>
    `${keys.get(node.id)}["${escape(node.id)}<br>${escape(head(nodeLabel(node), 48))}"]`;
  const finished = graph.nodes.filter(({ state }) => state !== 'planned');
  const lines = [
    ...finished.map((node) => `${box(node)}:::${node.state}`),
    ...phasesWithNodes(graph, analysis).flatMap(({ name, nodes }, index) => [
      `subgraph phase${index + 1}["${name}"]`,
      ...nodes.map((node) => `  ${box(node)}`),
      'end',
    ]),
    ...graph.nodes.flatMap(({ id, dependsOn }) => dependsOn.map((other) => `${keys.get(other)} --> ${keys.get(id)}`)),
    ...(finished.length > 0 ? ['classDef done opacity:0.5', 'classDef cut opacity:0.5,stroke-dasharray:4'] : []),
  ];
  return ['flowchart TD', ...lines].join('\n  ');
}
