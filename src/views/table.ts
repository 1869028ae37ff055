// The table of nodes, always in the graph's order.
import type { Graph } from '../graph/model';
import type { NodeStatus, Status } from '../policy/status';
import { nodeLabel } from './plan-facts';
import { columns, fit, inline, type Screen } from './screen';
import { NODE_STATES, nodeStateText } from './states';
import { activeTime, costCell, elapsedText, endOf, shortCommit } from './words';

/** What is known beyond the status, by node. */
export interface NodeDetails {
  titles?: ReadonlyMap<string, string>;
  /** What its agent or check last said or did. */
  latest?: ReadonlyMap<string, string>;
}

export const titlesOf = ({ nodes }: Graph): Map<string, string> =>
  new Map(nodes.map((node) => [node.id, nodeLabel(node)]));

/** What the other columns take at most. */
const BESIDE_ID = 50;
const SHORTEST_ID = 12;

/** Returns a function that gives a node's STEP cell: its landed commit, its gate's kind or its step. */
export function stepsOf({ gates }: Pick<Status, 'gates'>): (node: NodeStatus) => string {
  const kinds = new Map(gates.map(({ node, kind }) => [node, kind]));
  return ({ id, lands_with, state, step, commit }) =>
    state === 'done' ? shortCommit(commit ?? '') : (kinds.get(lands_with ?? id) ?? step ?? '');
}

export function tableLines(
  status: Status,
  nodes: NodeStatus[],
  now: number,
  screen: Screen,
  details: NodeDetails = {},
): string[] {
  const { width, colors } = screen;
  const end = endOf(status, now);
  const stepOf = stepsOf(status);
  const rows = nodes.map((node, index) => [
    node.phase === nodes[index - 1]?.phase ? '' : String(node.phase ?? '-'),
    fit(inline(node.id), Math.max(width - BESIDE_ID, SHORTEST_ID)),
    nodeStateText(node.state, screen),
    stepOf(node),
    node.spans.length > 0 ? elapsedText(activeTime(node, end)) : '',
    costCell(node.cost),
    details.titles?.has(node.id) ? colors.dim(inline(details.titles.get(node.id)!)) : '',
  ]);
  const [headings = '', ...lines] = columns(['PHASE', 'NODE', 'STATE', 'STEP', 'TIME', 'COST', 'TITLE'], rows, screen);
  const withLatest = nodes.flatMap(({ id }, index) => {
    const latest = details.latest?.get(id);
    return latest ? [lines[index]!, colors.dim(`       └ ${inline(latest)}`)] : [lines[index]!];
  });
  return [headings, ...withLatest].map((line) => fit(line, width));
}

export const URGENCY: NodeStatus['state'][] = ['active', 'blocked', 'ready', 'planned', 'done', 'cut'];

/** The table within `height` lines. If it is too long, the nodes that matter now stay and the others are counted. */
export function shortTableLines(
  status: Status,
  height: number,
  now: number,
  screen: Screen,
  details: NodeDetails,
): string[] {
  const heightOf = ({ id }: NodeStatus): number => (details.latest?.has(id) ? 2 : 1);
  if (status.nodes.reduce((sum, node) => sum + heightOf(node), 1) <= height) {
    return tableLines(status, status.nodes, now, screen, details);
  }
  const kept = new Set<NodeStatus>();
  let room = height - 2;
  for (const state of URGENCY) {
    const nodes = status.nodes.filter((node) => node.state === state);
    for (const node of state === 'done' ? nodes.reverse() : nodes) if ((room -= heightOf(node)) >= 0) kept.add(node);
  }
  const counts = Object.keys(NODE_STATES).flatMap((state) => {
    const count = status.nodes.filter((node) => node.state === state && !kept.has(node)).length;
    return count > 0 ? [`${count} ${state}`] : [];
  });
  const shown = status.nodes.filter((node) => kept.has(node));
  const rest = fit(screen.colors.dim(`       … and ${counts.join(', ')}`), screen.width);
  return shown.length > 0 ? [...tableLines(status, shown, now, screen, details), rest] : [rest];
}
