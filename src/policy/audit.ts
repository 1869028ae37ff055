// Compares which nodes really ran at the same time with what the plan's analysis allowed and expected.
import { unitsConflict } from '../graph/independence';
import type { Authority, Strategy, Unit } from '../graph/model';
import type { NodeStatus, Receipt } from './status';

interface AuditInput {
  strategy: Strategy;
  authority: Authority;
  units: Unit[];
  nodes: Pick<NodeStatus, 'id' | 'spans'>[];
  decisions: Receipt[];
  /** Whether a unit had to wait for a person's `activate`. */
  needsActivation: (unit: Unit) => boolean;
  /** When spans that are still open are taken to end, in ms since the epoch. */
  end: number;
}

export interface Audit {
  strategy: Strategy;
  authority: string;
  /** The most nodes that were active at once. */
  peak: number;
  /** The time that nodes were active, summed, and the time during which any was. */
  work_ms: number;
  elapsed_ms: number;
  /** Pairs, in the graph's order. */
  overlaps: [string, string][];
  differences: Discrepancy[];
}

interface Discrepancy {
  kind: DiscrepancyKind;
  nodes: string[];
  explanation: string;
}

const OVERLAPPED = 'These overlapped';
const RAN_ALONE = 'These ran alone, although independent work was under way while they were ready';

const EXPLANATIONS = {
  conflicting: `${OVERLAPPED}, although the plan then in force did not hold them independent.`,
  unauthorised: `${OVERLAPPED}, although the plan then in force ran one node at a time.`,
  unrecorded: `${OVERLAPPED}, and none of the activations that the run still has on record names them together.`,
  named_together: `${OVERLAPPED}, because a person named them in one activate.`,
  optimistic: `${OVERLAPPED} without proof of independence, because of --optimistic.`,
  small_plan: `${OVERLAPPED} under SEQUENTIAL: two independent nodes may, where overlap is authorised.`,
  not_authorised: `${RAN_ALONE}: overlap was not authorised.`,
  no_slot: `${RAN_ALONE}: every slot was taken.`,
  activation: `${RAN_ALONE}: they started only once a person had activated them.`,
  paused: `${RAN_ALONE}: the run was paused or replanned.`,
  dependency: `${RAN_ALONE}: they waited at a gate, because a dependency was cut.`,
  locked: `${RAN_ALONE}: a node that they conflict with was active too.`,
  held_back: `${RAN_ALONE}. The records do not say why; a gate of the run or an agent's limit can hold a node back.`,
};

type DiscrepancyKind = keyof typeof EXPLANATIONS;

interface UnitSpan {
  unit: Unit;
  from: number;
  to: number;
  /** The most spans that were open at any moment of this one. */
  peak: number;
}

function spansOf({ units, nodes, end }: AuditInput): UnitSpan[] {
  const byId = new Map(nodes.map(({ id, spans }) => [id, spans]));
  return units
    .flatMap((unit) =>
      (byId.get(unit.id) ?? []).map(([from, to]) => ({
        unit,
        from: Date.parse(from),
        to: to ? Date.parse(to) : end,
        peak: 1,
      })),
    )
    .sort((a, b) => a.from - b.from || a.to - b.to);
}

/** Finds the units that each unit overlapped, and sets each span's `peak`. Spans that only touch do not overlap. */
function sweep(spans: UnitSpan[]): { partners: Map<Unit, Set<Unit>>; elapsed: number } {
  const partners = new Map(spans.map(({ unit }) => [unit, new Set<Unit>()]));
  let open: UnitSpan[] = [];
  let [elapsed, covered] = [0, -Infinity];
  for (const span of spans) {
    open = [...open.filter(({ to }) => to > span.from), span];
    for (const other of open) {
      other.peak = Math.max(other.peak, open.length);
      if (other.unit === span.unit) continue;
      partners.get(span.unit)!.add(other.unit);
      partners.get(other.unit)!.add(span.unit);
    }
    elapsed += Math.max(span.to - Math.max(span.from, covered), 0);
    covered = Math.max(covered, span.to);
  }
  return { partners, elapsed };
}

function whyTogether(a: Unit, b: Unit, { authority, strategy, decisions }: AuditInput): DiscrepancyKind | undefined {
  const dependent = a.dependsOn.includes(b.id) || b.dependsOn.includes(a.id);
  if (dependent || unitsConflict(a.footprint, b.footprint, authority.optimistic)) return 'conflicting';
  if (authority.overlap === 'none') return 'unauthorised';
  if (authority.overlap === 'named') {
    const namesBoth = ({ action, nodes = [], ignored }: Receipt): boolean =>
      action === 'activate' && !ignored && [a, b].every(({ members }) => members.some(({ id }) => nodes.includes(id)));
    return decisions.some(namesBoth) ? 'named_together' : 'unrecorded';
  }
  if (unitsConflict(a.footprint, b.footprint, false)) return 'optimistic';
  return strategy === 'SEQUENTIAL' ? 'small_plan' : undefined;
}

/** For a unit that overlapped nothing. `ready` is when its last dependency ended. */
function whyAlone(first: UnitSpan, ready: number, spans: UnitSpan[], input: AuditInput): DiscrepancyKind | undefined {
  const { authority, decisions, needsActivation } = input;
  const { unit, from: start } = first;
  const whileReady = (other: UnitSpan): boolean => other.from < start && other.to > ready;
  const conflicts = (other: UnitSpan): boolean =>
    unitsConflict(unit.footprint, other.unit.footprint, authority.optimistic);
  const missed = spans.find((other) => whileReady(other) && !conflicts(other));
  if (!missed) return undefined;
  if (authority.overlap !== 'all') return 'not_authorised';
  if (missed.peak >= authority.cap) return 'no_slot';
  if (needsActivation(unit)) return 'activation';
  const held = ({ action, at, ignored }: Receipt): boolean =>
    (action === 'pause' || action === 'replan') && !ignored && Date.parse(at) <= start;
  if (decisions.some(held)) return 'paused';
  if (decisions.some(({ kind, nodes }) => kind === 'dependency' && nodes?.includes(unit.id))) return 'dependency';
  const beside = (other: UnitSpan): boolean => other.from < missed.to && other.to > missed.from;
  return spans.some((other) => whileReady(other) && beside(other) && conflicts(other)) ? 'locked' : 'held_back';
}

export function auditOf(input: AuditInput): Audit {
  const { strategy, authority, units } = input;
  const spans = spansOf(input);
  const { partners, elapsed } = sweep(spans);
  const places = new Map(units.map((unit, place) => [unit, place]));
  const inOrder = (some: Iterable<Unit>): Unit[] => [...some].sort((a, b) => places.get(a)! - places.get(b)!);
  const pairs = units.flatMap((unit, place) =>
    inOrder(partners.get(unit) ?? [])
      .filter((other) => places.get(other)! > place)
      .map((other): [Unit, Unit] => [unit, other]),
  );

  const unitsByKind = new Map<DiscrepancyKind, Set<Unit>>();
  const note = (kind: DiscrepancyKind | undefined, unit: Unit): void => {
    if (kind) unitsByKind.set(kind, (unitsByKind.get(kind) ?? new Set<Unit>()).add(unit));
  };
  for (const pair of pairs) {
    const kind = whyTogether(...pair, input);
    for (const unit of pair) note(kind, unit);
  }
  if (strategy !== 'SEQUENTIAL') {
    const ends = new Map(spans.map(({ unit, to }) => [unit.id, to]));
    const firsts = new Map(spans.toReversed().map((span) => [span.unit, span]));
    for (const [unit, first] of firsts) {
      const ready = unit.dependsOn.reduce((last, id) => Math.max(last, ends.get(id) ?? last), -Infinity);
      if (partners.get(unit)!.size === 0) note(whyAlone(first, ready, spans, input), unit);
    }
  }

  return {
    strategy,
    authority: authority.justification,
    peak: spans.reduce((most, { peak }) => Math.max(most, peak), 0),
    work_ms: spans.reduce((sum, { from, to }) => sum + to - from, 0),
    elapsed_ms: elapsed,
    overlaps: pairs.map(([a, b]) => [a.id, b.id]),
    differences: (Object.keys(EXPLANATIONS) as DiscrepancyKind[])
      .filter((kind) => unitsByKind.has(kind))
      .map((kind) => ({
        kind,
        nodes: inOrder(unitsByKind.get(kind)!).map(({ id }) => id),
        explanation: EXPLANATIONS[kind],
      })),
  };
}
