// The time and cost of what is left to do, from the nodes that this repository's runs have finished. Its keys are
// public JSON. A figure that no finished node supports is null.
import { type Analysis, callsFor } from '../graph/analysis';
import type { Graph } from '../graph/model';
import { unitsOf } from '../graph/units';
import type { GateKind, NodeStatus, NodeStep, Status } from './status';

export interface Forecast {
  nodes: number;
  /** With no fix round, and with every fix round. Retries and disputes are in neither. */
  agent_calls: [least: number, most: number];
  /** Of work on nodes. Waits for people and for limits are not in it, nor are the run's first and last checks. */
  ms: number | null;
  usd: number | null;
  tokens: number | null;
  /** The finished nodes that it goes by, and the runs that they are from. */
  basis: { nodes: number; runs: number; /** How many of them have a known cost, if only some do. */ priced?: number };
}

type PastRun = Pick<Status, 'state' | 'nodes' | 'cost'>;
type Figure = 'ms' | 'usd' | 'tokens';

/** Nodes that were worked as one, and what they took. */
type Sample = { nodes: number } & Record<Figure, number | null>;

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);

export const activeTime = ({ spans }: Pick<NodeStatus, 'spans'>, end: number): number =>
  sum(spans.map(([from, to]) => (to ? Date.parse(to) : end) - Date.parse(from)));

/** A node that no agent worked on, as in a clean `sync`, says nothing of how long agents take. */
export function samplesOf({ state, nodes, cost }: PastRun): Sample[] {
  const tied = new Map<string, number>();
  for (const { lands_with: unit } of nodes) if (unit) tied.set(unit, (tied.get(unit) ?? 0) + 1);
  const worked = nodes.filter((node) => node.state === 'done' && node.cost.calls > 0);
  // The final review is spread over the nodes.
  const atEnd = (figure: 'usd' | 'tokens'): number =>
    state === 'done' ? ((cost[figure] ?? 0) - sum(nodes.map((node) => node.cost[figure] ?? 0))) / worked.length : 0;
  const extra = { usd: atEnd('usd'), tokens: atEnd('tokens') };
  return worked.map((node) => {
    const whole = (figure: 'usd' | 'tokens'): number | null =>
      node.cost.partial || node.cost[figure] === null ? null : node.cost[figure] + extra[figure];
    return { nodes: 1 + (tied.get(node.id) ?? 0), ms: activeTime(node, 0), usd: whole('usd'), tokens: whole('tokens') };
  });
}

function meanOf(samples: Sample[], figure: Figure): number | null {
  const known = samples.filter((sample) => sample[figure] !== null);
  if (known.length === 0) return null;
  return sum(known.map((sample) => sample[figure] ?? 0)) / sum(known.map(({ nodes }) => nodes));
}

/** Where an open run stands. */
export interface Progress {
  graph: Graph;
  status: Pick<Status, 'nodes' | 'gates'>;
  now: number;
}

/** A unit that has been worked on and is not finished, with the calls that it needed at first and needs now. */
interface Begun {
  node: NodeStatus;
  members: number;
  atFirst: Forecast['agent_calls'];
  left: Forecast['agent_calls'];
}

type Calls = ReturnType<typeof callsFor>;

/** A call that is under way counts as left. `at` is the node's step, or else its gate. */
function callsLeft({ implement, review, fix }: Calls, node: NodeStatus, at?: NodeStep | GateKind): Begun['left'] {
  const made = node.cost.calls;
  const range = (least: number): Begun['left'] => [least, Math.max(least, implement + review + fix - made)];
  const unwritten = Math.max(1, implement - made) + review;
  switch (at) {
    case 'implement':
    case 'question':
    case 'planning':
      return [unwritten, unwritten + fix];
    case 'fix':
      return range(1 + review);
    case 'verify':
      return range(review);
    case 'arbitrate':
      return range(1);
    case 'dispute':
    case 'scope':
    case 'manual':
    case 'land':
      return range(0);
    default:
      // It is blocked or waits, and the status does not say in which step. With no work saved, all is still to do.
      return node.work === null ? [unwritten, unwritten + fix] : range(Math.max(0, implement + review - made));
  }
}

function begunIn({ graph, status: { nodes, gates } }: Progress): Begun[] {
  const units = new Map(unitsOf(graph).map((unit) => [unit.id, unit]));
  return nodes.flatMap((node): Begun[] => {
    const unit = units.get(node.id);
    if (!unit || node.state === 'done' || node.state === 'cut' || node.spans.length === 0) return [];
    const calls = callsFor(graph, unit);
    const least = calls.implement + calls.review;
    const left = callsLeft(calls, node, node.step ?? gates.find((gate) => gate.node === node.id)?.kind);
    return [{ node, members: unit.members.length, atFirst: [least, least + calls.fix], left }];
  });
}

/** `analysis` is of the nodes left to do. What those among them that have begun have taken so far is deducted. */
export function forecastOf(analysis: Analysis, runs: PastRun[], progress?: Progress): Forecast {
  const byRun = runs.map(samplesOf).filter((samples) => samples.length > 0);
  const samples = byRun.flat();
  const nodes = analysis.nodes.filter(({ state }) => state === 'planned').length;
  const begun = progress ? begunIn(progress) : [];
  const unstarted = nodes - sum(begun.map(({ members }) => members));
  const rest = (figure: Figure, taken: (node: NodeStatus) => number): number | null => {
    const mean = meanOf(samples, figure);
    if (mean === null) return null;
    const rests = begun.map(({ node, members }) => mean * members - taken(node));
    // The mean says nothing of a node that has passed it. Once all have begun, such a node may be most of what is left.
    if (unstarted === 0 && mean > 0 && rests.some((amount) => amount <= 0)) return null;
    return mean * unstarted + sum(rests.map((amount) => Math.max(0, amount)));
  };
  const rounded = (amount: number | null, digits: number): number | null =>
    amount === null ? null : Number(amount.toFixed(digits));
  const work = rest('ms', (node) => activeTime(node, progress?.now ?? 0));
  const { agent_calls: least, agent_calls_with_fixes: most = least } = analysis;
  const finished = sum(samples.map((sample) => sample.nodes));
  const priced = sum(samples.map((sample) => (sample.usd === null && sample.tokens === null ? 0 : sample.nodes)));
  const behind = (end: 0 | 1): number => sum(begun.map(({ atFirst, left }) => atFirst[end] - left[end]));
  return {
    nodes,
    agent_calls: [least - behind(0), most - behind(1)],
    ms: rounded(work === null ? null : work / analysis.expected_speedup, 0),
    usd: rounded(
      rest('usd', ({ cost }) => cost.usd ?? 0),
      4,
    ),
    tokens: rounded(
      rest('tokens', ({ cost }) => cost.tokens ?? 0),
      0,
    ),
    basis: { nodes: finished, runs: byRun.length, priced: priced > 0 && priced < finished ? priced : undefined },
  };
}
