// What prompts say about the rest of the run, read at the moment of the call.
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { recentSubjects } from '../../src/git/commits';
import { landedBetween } from '../../src/git/trailers';
import { unique } from '../../src/graph/collections';
import type { Unit } from '../../src/graph/model';
import { ifPresent } from '../../src/os/files';
import { landsAgain, originOf, redoOf } from '../../src/policy/plan';
import type { PlanCopy } from '../../src/policy/prompts/parts';
import type { FinishedTask } from '../../src/policy/prompts/related';
import type { Move } from '../../src/policy/prompts/what-now';
import { localStatus, planCopyDir } from '../../src/store/runs';
import { printable } from '../../src/text/escape';
import { head } from '../../src/text/excerpt';
import { type RunContext, unitOf } from '../context';

const MAX_DEPENDENCIES_IN_PROMPT = 40;
const SUBJECTS_IN_PROMPT = 10;
const MAX_SUBJECT = 120;

/** It is outside every workspace, so it never lands. A copy that an agent has changed is written again. */
export async function copyPlan({ run, plan: { documents = [] } }: RunContext): Promise<PlanCopy | undefined> {
  if (documents.length === 0) return undefined;
  const folder = planCopyDir(run);
  for (const { copy, text } of documents) {
    const file = join(folder, copy);
    if ((await ifPresent(readFile(file, 'utf8'))) === text) continue;
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, text, { mode: 0o444 });
  }
  return { folder, documents };
}

/** From before the first run, so that they are the people's own, and the same in every prompt. */
export async function subjectsBefore({ run, plan, redact }: RunContext): Promise<string[]> {
  const subjects = await recentSubjects(run.refs, originOf(plan), SUBJECTS_IN_PROMPT);
  return subjects.map((subject) => head(printable(redact(subject)), MAX_SUBJECT));
}

const idsIn = ({ run }: RunContext, state: 'done' | 'cut'): string[] =>
  (localStatus(run)?.nodes ?? []).filter((node) => node.state === state).map(({ id }) => id);

/** The ids of the nodes that are done or cut. The recorded status may not have caught up with `tip`. */
export async function finishedAt(context: RunContext, tip: string): Promise<Set<string>> {
  const { run, store, plan } = context;
  // The status of a shared run can name a tip that this host has not fetched.
  const known = (!store.isShared && localStatus(run)?.tip) || plan.base;
  const landed = known === tip ? [] : await landedBetween(run.refs, known, tip);
  return new Set([...idsIn(context, 'done'), ...idsIn(context, 'cut'), ...landed.flatMap(({ nodes }) => nodes)]);
}

const finishedTasks = ({ store }: RunContext, units: Unit[], cut: string[]): Promise<FinishedTask[]> =>
  Promise.all(
    units.map(async ({ id, members }) => ({ members, cut: cut.includes(id), account: await store.readAccount(id) })),
  );

export async function relationsOf(
  context: RunContext,
  unit: Unit,
  tip: string,
  cut = idsIn(context, 'cut'),
): Promise<{ dependencies: FinishedTask[]; finished: ReadonlySet<string> }> {
  // In `sync`, edges only keep the order of the commits.
  if (landsAgain(context.plan, unit.id)) return { dependencies: [], finished: new Set(context.units.keys()) };
  const units = unit.dependsOn.slice(-MAX_DEPENDENCIES_IN_PROMPT).map((id) => unitOf(context, id));
  const [dependencies, finished] = await Promise.all([finishedTasks(context, units, cut), finishedAt(context, tip)]);
  return { dependencies, finished };
}

/** For the review at the end, when every node is finished. What was done before the first run is not in its diff. */
export function allTasks(context: RunContext): Promise<FinishedTask[]> {
  const units = unique([...context.units.values()]).filter(({ state }) => state !== 'done');
  return finishedTasks(context, units, idsIn(context, 'cut'));
}

/** What lies between the base that the work had and the one that it has now. */
export async function moveBetween({ run, plan }: RunContext, from: string, to: string): Promise<Move> {
  const [gained, lost, ofPlan] = await Promise.all([
    landedBetween(run.refs, from, to),
    landedBetween(run.refs, to, from),
    landedBetween(run.refs, originOf(plan), to),
  ]);
  const ours = new Set(ofPlan.map(({ commit }) => commit));
  // `sync` makes new commits of tasks that the work was on top of already.
  const had = new Set(lost.flatMap(({ nodes }) => nodes));
  const redo = plan.inherited && redoOf(plan.inherited);
  return {
    reworked: redo && had.has(redo.node) ? redo : undefined,
    tasks: gained.flatMap(({ commit, nodes }) => (ours.has(commit) ? nodes.filter((id) => !had.has(id)) : [])),
    commits: gained.flatMap(({ commit }) => (ours.has(commit) ? [] : commit)),
  };
}
