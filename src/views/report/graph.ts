import { graphlib, layout } from '@dagrejs/dagre';
import stringWidth from 'string-width';
import { NODE_STATES } from '../states';
import type { ReportNode } from './model';
import { CHARACTER_WIDTH, element, htmlText, PAGE_WIDTH, picture, shortId, tooltip } from './svg';

/** A larger graph is unreadable as a drawing, and slow to lay out. */
const MAX_NODES = 200;
const MAX_EDGES = 400;
const BOX_HEIGHT = 30;
const PADDING = 12;
const SPACING = { nodesep: 14, edgesep: 10, ranksep: 40, marginx: 2, marginy: 2 };

const ARROWHEAD = element(
  'marker',
  { id: 'arrow', viewBox: '0 0 8 8', refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: 'auto' },
  element('path', { d: 'M0 0L8 4L0 8z' }),
);

const captionOf = ({ id, state }: ReportNode): string => `${NODE_STATES[state].mark} ${shortId(id)}`;

// The library keeps nodes in a plain object, where an id such as `constructor` would not be safe.
const layoutKey = (id: string): string => `node ${id}`;

function laidOut(nodes: ReportNode[], rankdir: 'LR' | 'TB'): graphlib.Graph {
  const graph = new graphlib.Graph().setGraph({ rankdir, ...SPACING });
  for (const node of nodes) {
    const width = stringWidth(captionOf(node)) * CHARACTER_WIDTH + 2 * PADDING;
    graph.setNode(layoutKey(node.id), { width, height: BOX_HEIGHT });
  }
  for (const { id, depends_on } of nodes)
    for (const other of depends_on) graph.setEdge(layoutKey(other), layoutKey(id), {});
  layout(graph);
  return graph;
}

const widthOf = (graph: graphlib.Graph): number => graph.graph().width ?? 0;

/** A smooth line that bends at the inner points. */
function curve(points: { x: number; y: number }[]): string {
  const point = (x: number, y: number): string => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? 'M' : 'L'}${point(x, y)}`;
    return `Q${point(x, y)} ${point((x + next.x) / 2, (y + next.y) / 2)}`;
  });
  return steps.join('');
}

export function graphPicture(nodes: ReportNode[]): string {
  if (nodes.length > MAX_NODES || nodes.flatMap(({ depends_on }) => depends_on).length > MAX_EDGES) {
    return `<p>A graph is drawn up to ${MAX_NODES} nodes and ${MAX_EDGES} dependencies. This one is larger.</p>`;
  }
  const across = laidOut(nodes, 'LR');
  const down = widthOf(across) > PAGE_WIDTH ? laidOut(nodes, 'TB') : across;
  const graph = widthOf(down) < widthOf(across) ? down : across;
  const edges = graph.edges().map((edge) => element('path', { class: 'edge', d: curve(graph.edge(edge).points) }));
  const boxes = nodes.map((node) => {
    const { x, y, width, height } = graph.node(layoutKey(node.id));
    return element(
      'g',
      { class: `node ${node.state}` },
      tooltip(`${node.id} (${node.state}): ${node.title ?? node.goal}`),
      element('rect', { x: x - width / 2, y: y - height / 2, width, height, rx: 6 }),
      element('text', { x, y, 'text-anchor': 'middle' }, htmlText(captionOf(node))),
    );
  });
  const height = graph.graph().height ?? 0;
  return picture('The graph', widthOf(graph), height, element('defs', {}, ARROWHEAD), ...edges, ...boxes);
}
