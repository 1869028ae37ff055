// What the timeline draws: each node's bars, and a scale on which long pauses take little room.
import { groupBy } from '../../graph/collections';
import { nodeOfGate } from '../../policy/deviations';
import type { Status } from '../../policy/status';
import type { CallJson } from '../report/model';
import { costCell } from '../words';
import type { DrawnNode } from './model';

export interface Bar {
  kind: 'implement' | 'review' | 'span' | 'active' | 'gate';
  from: number;
  to: number;
  note: string;
}

export interface Lane {
  /** Null for the run's own checks, review and gates. */
  id: string | null;
  bars: Bar[];
}

export interface History extends Pick<Status, 'gates' | 'decisions'> {
  nodes: DrawnNode[];
  finalCalls: CallJson[];
  start: number;
  now: number;
}

const callBar = ({ role, review, agent, ending, started_at, ended_at, usd, tokens }: CallJson): Bar => ({
  kind: role === 'implement' ? role : 'review',
  from: Date.parse(started_at),
  to: Date.parse(ended_at),
  note: `${review ?? ''} ${role} by ${agent}, ${ending}, cost ${costCell({ usd, tokens, calls: 1, partial: false })}`,
});

function workBars({ spans, calls, state, step }: DrawnNode, now: number): Bar[] {
  const active = spans.map(([from, to]): Bar => ({
    kind: 'span',
    from: Date.parse(from),
    to: to ? Date.parse(to) : now,
    note: 'Active',
  }));
  const bars = [...active, ...calls.map(callBar)];
  const open = active.at(-1);
  if (!open || state !== 'active') return bars;
  // A node's calls are recorded only when it stops, so past its first step nothing says how its time was spent.
  const from = Math.max(open.from, ...calls.map(({ ended_at }) => Date.parse(ended_at)));
  const [kind, note] = step === 'implement' ? [step, 'Implementing'] : (['active', 'Under way'] as const);
  return [...bars, { kind, from, to: now, note }];
}

export function lanesOf({ nodes, finalCalls, gates, decisions, start, now }: History): Lane[] {
  const lanes: Lane[] = [
    ...nodes.filter(({ lands_with }) => !lands_with).map((node) => ({ id: node.id, bars: workBars(node, now) })),
    { id: null, bars: finalCalls.map(callBar) },
  ];
  const all = lanes.flatMap(({ bars }) => bars);
  const waits = ({ kind }: { kind?: string }): boolean =>
    kind !== undefined && kind !== 'activation' && kind !== 'proposal';
  const open = groupBy(gates.filter(waits), ({ node }) => node);
  const answered = groupBy(
    decisions.filter((one) => waits(one) && !one.ignored),
    ({ gate }) => nodeOfGate(gate) ?? null,
  );
  return lanes
    .map(({ id, bars }) => {
      // A receipt does not say when its gate opened. That was when the work before it ended.
      const past = (answered.get(id) ?? []).map(({ kind, at }) => {
        const to = Date.parse(at);
        const before = id === null || kind === 'dependency' ? all : bars;
        return { kind, to, from: before.reduce((last, bar) => (bar.to <= to ? Math.max(last, bar.to) : last), start) };
      });
      const present = (open.get(id) ?? []).map(({ kind, opened_at }) => ({
        kind,
        from: Date.parse(opened_at),
        to: now,
      }));
      const gateBars = [...past, ...present].map(({ kind, from, to }): Bar => ({
        kind: 'gate',
        from,
        to,
        note: `At a ${kind} gate`,
      }));
      return { id, bars: [...gateBars, ...bars] };
    })
    .filter(({ bars }) => bars.length > 0);
}

export interface Scale {
  /** From 0 to 100. */
  placeOf(time: number): number;
  timeAt(place: number): number;
  /** The pauses that are drawn shorter than they were. */
  pauses: [from: number, to: number][];
}

/** A pause takes at most this share of the time worked, and all pauses together at most the other. */
const [ONE_PAUSE, ALL_PAUSES] = [0.12, 0.5];

export function scaleOf(lanes: Lane[], start: number, now: number): Scale {
  const work = lanes.flatMap(({ bars }) => bars.filter(({ kind }) => kind !== 'gate')).sort((a, b) => a.from - b.from);
  const idle: Scale['pauses'] = [];
  let reached = start;
  for (const { from, to } of [...work, { from: now, to: now }]) {
    if (from > reached) idle.push([reached, from]);
    reached = Math.max(reached, to);
  }
  const worked = idle.reduce((rest, [from, to]) => rest - (to - from), now - start);
  const long = idle.filter(([from, to]) => worked > 0 && to - from > 2 * ONE_PAUSE * worked);
  const drawnLength = worked * Math.min(ONE_PAUSE, ALL_PAUSES / Math.max(long.length, 1));
  const drawn = (time: number): number =>
    long.reduce((length, [from, to]) => {
      const passed = Math.min(Math.max(time - from, 0), to - from);
      return length - passed * (1 - drawnLength / (to - from));
    }, time - start);
  const whole = Math.max(drawn(now), 1);
  return {
    pauses: long,
    placeOf: (time) => Math.min(Math.max((100 * drawn(time)) / whole, 0), 100),
    timeAt(place) {
      const length = (place * whole) / 100;
      return long.reduce((time, [from, to]) => {
        const share = Math.min(Math.max((length - drawn(from)) / drawnLength, 0), 1);
        return time + share * (to - from - drawnLength);
      }, start + length);
    },
  };
}
