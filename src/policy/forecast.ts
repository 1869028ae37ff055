// The time and cost of what is left to do, from the nodes that this repository's runs have finished. Its keys are
// public JSON. A figure that no finished node supports is null.
import type { Analysis } from '../graph/analysis';
import type { NodeStatus, Status } from './status';

export interface Forecast {
  nodes: number;
  /** With no fix round, and with every fix round. Retries and disputes are in neither. */
  agent_calls: [least: number, most: number];
  /** Of work on nodes. Waits for people and for limits are not in it, nor are the run's first and last checks. */
  ms: number | null;
  usd: number | null;
  tokens: number | null;
  /** The finished nodes that it goes by, and the runs that they are from. */
  basis: { nodes: number; runs: number };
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

/** `analysis` is of the nodes left to do. What those among them that have `begun` have taken so far is deducted. */
export function forecastOf(analysis: Analysis, runs: PastRun[], begun: NodeStatus[] = [], now = 0): Forecast {
  const byRun = runs.map(samplesOf).filter((samples) => samples.length > 0);
  const samples = byRun.flat();
  const nodes = analysis.nodes.filter(({ state }) => state === 'planned').length;
  const started = begun.filter((node) => !node.lands_with && node.spans.length > 0);
  const rest = (figure: Figure, taken: (node: NodeStatus) => number): number | null => {
    const mean = meanOf(samples, figure);
    // A node that has taken more than the mean makes no other node cheaper.
    return mean === null ? null : mean * nodes - sum(started.map((node) => Math.min(mean, taken(node))));
  };
  const rounded = (amount: number | null, digits: number): number | null =>
    amount === null ? null : Number(amount.toFixed(digits));
  const work = rest('ms', (node) => activeTime(node, now));
  const { agent_calls: least, agent_calls_with_fixes: most = least } = analysis;
  const made = sum(started.map(({ cost }) => cost.calls));
  return {
    nodes,
    agent_calls: [Math.max(0, least - made), Math.max(0, most - made)],
    ms: rounded(work === null ? null : work / analysis.expected_speedup, 0),
    usd: rounded(
      rest('usd', ({ cost }) => cost.usd ?? 0),
      4,
    ),
    tokens: rounded(
      rest('tokens', ({ cost }) => cost.tokens ?? 0),
      0,
    ),
    basis: { nodes: sum(samples.map((sample) => sample.nodes)), runs: byRun.length },
  };
}
