// The edges of the graph: all that the plan states, plus the fewest that give the order that its format implies.
import { groupBy, unique } from '../graph/collections';
import type { AddNote } from './notes';
import { idList, isOpen, isWork, type ParsedPlan, type PlanTask } from './plan';

/** Refuses edges that would form a cycle. Uses bitsets, since a plan may have 2,000 tasks. */
class Dag {
  readonly edges: Map<PlanTask, Set<PlanTask>>;
  readonly #bit: Map<PlanTask, bigint>;
  /** Each task's transitive dependencies. */
  readonly #before: Map<PlanTask, bigint>;

  constructor(tasks: PlanTask[]) {
    this.edges = new Map(tasks.map((task) => [task, new Set()]));
    this.#bit = new Map(tasks.map((task, index) => [task, 1n << BigInt(index)]));
    this.#before = new Map(tasks.map((task) => [task, 0n]));
  }

  /** Makes `task` depend on `others`, and returns those refused as cycles. `needed` skips edges already implied. */
  add(task: PlanTask, others: PlanTask[], which: 'all' | 'needed'): PlanTask[] {
    const bit = this.#bit.get(task)!;
    let before = this.#before.get(task)!;
    const refused: PlanTask[] = [];
    for (const other of others) {
      if (which === 'needed' && before & this.#bit.get(other)!) continue;
      if (other === task || this.#before.get(other)! & bit) {
        refused.push(other);
      } else {
        this.edges.get(task)!.add(other);
        before |= this.#bit.get(other)! | this.#before.get(other)!;
      }
    }
    if (before === this.#before.get(task)) return refused;
    for (const [one, its] of this.#before) if (one === task || its & bit) this.#before.set(one, its | before);
    return refused;
  }

  /** Whether `task` waits for `earlier`, directly or not. */
  puts(earlier: PlanTask, task: PlanTask): boolean {
    return (this.#before.get(task)! & this.#bit.get(earlier)!) !== 0n;
  }

  /** Each task after all that it waits for: a task's bit and those before it sum to more than any of theirs. */
  sorted(): PlanTask[] {
    const weights = new Map([...this.#before].map(([task, before]) => [task, before | this.#bit.get(task)!]));
    return [...weights.keys()].sort((a, b) => (weights.get(a)! < weights.get(b)! ? -1 : 1));
  }

  /** A task's edges after transitive reduction. */
  reduced(task: PlanTask): PlanTask[] {
    const direct = [...this.edges.get(task)!];
    const indirect = direct.reduce((bits, other) => bits | this.#before.get(other)!, 0n);
    return direct.filter((other) => !(indirect & this.#bit.get(other)!));
  }
}

export interface Edge {
  on: PlanTask;
  /** It comes from the order of listing, and from nothing that the plan states. */
  isAssumed: boolean;
}

export type Edges = Map<PlanTask, Edge[]>;

/** The tasks that each one depends on, in the plan's order. Which tasks are done makes no difference. */
export function link({ tasks, stages }: ParsedPlan, note: AddNote): Edges {
  const order = new Dag(tasks);
  const indexes = new Map(tasks.map((task, index) => [task, index]));
  const byIndex = (a: PlanTask, b: PlanTask): number => indexes.get(a)! - indexes.get(b)!;
  const byId = new Map(tasks.map((task) => [task.id, task]));

  for (const task of tasks) {
    for (const { id, line } of task.needs.filter((need) => !byId.has(need.id))) {
      note(line, `${task.id} depends on ${id}, which is not in the plan. The dependency is left out.`);
    }
  }
  // Of the edges in a cycle, one that points to a later task is the likeliest mistake, so those are added last.
  for (const pointsForward of [false, true]) {
    for (const task of tasks) {
      const named = task.needs.flatMap((need) => byId.get(need.id) ?? []);
      const others = named.filter((other) => byIndex(other, task) > 0 === pointsForward);
      for (const other of order.add(task, others, 'all')) {
        const { line } = task.needs.find((need) => need.id === other.id)!;
        note(line, `${task.id} depends on ${other.id}, which makes a cycle. The dependency is left out.`);
      }
    }
  }
  const stated = new Map([...order.edges].map(([task, others]) => [task, [...others]]));

  for (const [task, earlier] of listedBefore(stages)) {
    const overtaken = order.add(task, earlier, 'needed').reverse();
    if (overtaken.length === 0 || task.moved) continue;
    note(task.line, `A stated dependency puts ${task.id} before ${idList(overtaken, 3)}, against the listed order.`);
  }
  const live = tasks.filter((task) => task.state !== 'cut');
  for (const last of live.filter((task) => task.waitsForAll)) {
    // Those before it count even if done, so that ticking one changes no edge.
    const others = live.filter((task) => isWork(task) && task !== last && (byIndex(task, last) < 0 || isOpen(task)));
    order.add(last, others.reverse(), 'needed');
  }
  const firm = firmOrder(order, stated);
  return new Map(
    tasks.map((task) => {
      const own = firm.edges.get(task)!;
      const all = unique([...own, ...order.reduced(task)]).sort(byIndex);
      return [
        task,
        all.map((on) => ({ on, isAssumed: !own.has(on) && !isStatedInBulk(task, on) && !task.waitsForAll })),
      ];
    }),
  );
}

const isStatedInBulk = (task: PlanTask, on: PlanTask): boolean =>
  (task.wave ?? -1) > (on.wave ?? Infinity) ||
  (!!on.group && !!task.group?.needs?.has(on.group)) ||
  task.kind === 'person';

/** The edges that keep all stated order when every assumed edge is dropped. They add nothing to what `order` implies. */
function firmOrder(order: Dag, stated: Map<PlanTask, PlanTask[]>): Dag {
  const firm = new Dag([...stated.keys()]);
  for (const [task, others] of stated) firm.add(task, others, 'all');
  const live = order.sorted().filter((task) => task.state !== 'cut');
  const phases = groupBy(live, (task) => task.group);
  // A phase that another needs is joined in its last task, so the edges grow with the tasks and not with their pairs.
  const needed = new Set([...phases.keys()].flatMap((phase) => [...(phase?.needs ?? [])]));
  const joints = new Set([...needed].map((phase) => phases.get(phase)?.at(-1)));
  // What directly follows a person is activated by hand. All that comes later waits for that, and needs no activation.
  const activated = new Set<PlanTask>();
  for (const [index, task] of live.entries()) {
    const people = order.reduced(task).filter((on) => on.kind === 'person' && on.state !== 'cut');
    if (people.length > 0) activated.add(task);
    const isHeld = (on: PlanTask): boolean =>
      people.includes(on) ||
      activated.has(on) ||
      isStatedInBulk(task, on) ||
      (joints.has(task) && on.group === task.group);
    const held = live.slice(0, index).filter((on) => isHeld(on) && order.puts(on, task));
    firm.add(task, held.reverse(), 'needed');
  }
  return firm;
}

/** Each task, with those that the listed order puts before it, nearest first. */
function* listedBefore(stages: PlanTask[][]): Generator<[PlanTask, PlanTask[]]> {
  // Skip cut tasks: a dependency on one would stop the run at a needless gate.
  const live = stages.map((stage) => stage.filter((task) => task.state !== 'cut'));
  const placeOf = (task: PlanTask): PlanTask | undefined => task.moved && task.landsWith;
  const testsOf = groupBy(live.flat(), placeOf);
  let earlier: PlanTask[] = [];
  for (const stage of live) {
    const placed: PlanTask[] = [];
    for (const code of stage.filter((task) => !placeOf(task))) {
      const tests = testsOf.get(code) ?? [];
      const before = tests.some((test) => test.moved === 'after') ? [...placed, ...earlier] : earlier;
      const chain = [...tests, code];
      for (const [index, task] of chain.entries())
        yield [task, [...chain.slice(0, index).reverse(), ...binding(task, before)]];
      placed.unshift(...chain.reverse());
    }
    earlier = [...placed, ...earlier];
  }
}

/** Independent groups still take turns at a file in the listed order, since the first may create it. */
function binding(task: PlanTask, earlier: PlanTask[]): PlanTask[] {
  if (task.hasAllNeeds) return [];
  const free = task.group?.independentOf;
  if (!free) return earlier;
  const files = new Set(task.files);
  return earlier.filter((other) => !other.group || !free.has(other.group) || other.files.some((one) => files.has(one)));
}
