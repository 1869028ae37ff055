// The implementer's call: its workspace, its packet, and what it left behind.
import type { Unit } from '../../src/graph/model';
import type { Answer } from '../../src/policy/account';
import { at } from '../../src/policy/outline';
import { followUpPrompt, implementPrompt, type Packet } from '../../src/policy/prompts/implement';
import type { ImplementReport } from '../../src/policy/reports';
import type { Implemented, Reported } from '../../src/policy/work/implement';
import type { ImplementOrder } from '../../src/policy/work/orders';
import { failureText, reasonFor } from '../../src/policy/work/wording';
import type { CheckFailure } from '../../src/policy/work/work';
import { readAccount } from '../../src/services/records';
import { head } from '../../src/text/excerpt';
import { keyOf } from '../../src/text/key';
import { replay } from '../git/commits';
import { saveWork } from '../git/refs';
import { needCommits, type OnPlan, unitOf } from '../host/context';
import { hashOf } from '../host/hash';
import { type Errand, once } from '../host/errands';
import { keepFolder } from '../host/leftovers';
import { hasStarted } from '../jobs/job';
import type { Workspace } from '../workspaces';
import { ask, confirm } from './agent';
import { warmChecks } from './checks';
import { atDesk, layDesk, leaveNote } from './desk';
import { currentWork, describe, findWork, type Point, pointOf, save, workDesk, type WorkNote } from './save';
import { stopJobs } from './stop';

export interface OnStretch extends OnPlan {
  node: string;
  stretch: number;
}

export interface ImplementInput extends OnStretch, ImplementOrder {
  /** The tip when the stretch began. */
  tip: string;
  /** Its dependencies that were cut. */
  cut: string[];
}

/** Where the call starts. With `lay`, the workspace must first be brought there. */
interface Start extends Point {
  lay: boolean;
  moved: boolean;
}

const DEPENDENCIES_TOLD = 40;

export const implementKey = ({ node, stretch, number, member, brief, tier, plan }: ImplementInput): string =>
  `${keyOf(node)}.${stretch}.implement-${number}.${hashOf([member, brief, tier, plan])}`;

/** Work is always taken up on the tip, which holds all the node's dependencies. */
async function startOf(errand: Errand, unit: Unit, input: ImplementInput): Promise<Start> {
  const { tip, saved } = input;
  const writes = unit.footprint.writes !== 'nothing';
  if (writes && saved?.base === tip && (await findWork(errand, unit.id, input))?.base === tip) {
    return { ...(await pointOf(errand, saved)), lay: false, moved: false };
  }
  const work = writes ? await currentWork(errand, unit, input) : undefined;
  const dirty = work?.dirtySubmodules.length ? await findWork(errand, unit.id, input) : undefined;
  // No commit holds such edits, and the workspace is about to be laid anew.
  if (dirty) await keepFolder(errand.run, dirty.workspace.home, unit.id);
  const moved = work !== undefined && work.base !== tip;
  const replayed = work && work.commit !== work.base ? await replay(errand.run.refs, work.commit, tip) : undefined;
  if (!work || !replayed || replayed.kind === 'empty') {
    return { ...(await pointOf(errand, { base: tip, commit: tip, conflicts: [] })), lay: true, moved };
  }
  await saveWork(errand.run.refs, unit.id, replayed.commit, input.moves);
  const conflicts = [...new Set([...work.conflicts, ...(replayed.kind === 'conflict' ? replayed.files : [])])];
  return { base: tip, commit: replayed.commit, tree: replayed.tree, conflicts, lay: true, moved };
}

async function workspaceFor(
  errand: Errand,
  input: ImplementInput,
  start: Start,
): Promise<{ workspace: Workspace; failure?: CheckFailure }> {
  const found = await findWork(errand, input.node, input);
  if (found && (!start.lay || hasStarted(errand.job(errand.key)))) return found;
  const desk = workDesk(errand, input.node);
  const { workspace, failure } = await atDesk(desk, () => layDesk(errand, desk, start.commit), errand.signal);
  // If the node's own changes broke the setup, its agent is the one to mend them.
  if (failure && start.commit === start.base) return { workspace, failure };
  await leaveNote(workspace, desk, { base: start.base, moves: input.moves } satisfies WorkNote);
  return { workspace };
}

async function packetFor(
  errand: Errand,
  unit: Unit,
  order: ImplementInput,
  { moved, conflicts }: Start,
): Promise<Packet> {
  const dependencies = await Promise.all(
    unit.dependsOn.slice(-DEPENDENCIES_TOLD).map(async (id) => {
      const { members } = unitOf(errand, id);
      return {
        node: at(members, members.length - 1),
        cut: order.cut.includes(id),
        account: await readAccount(errand.run, id),
      };
    }),
  );
  return {
    graph: errand.graph,
    unattended: errand.plan.options.unattended ?? false,
    ...{ unit, order, dependencies, moved, conflicts },
  };
}

const wordsOf = (text: string): string =>
  text
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.join(' ') ?? text;

/** Citations are confirmed, and an answer with no evidence is no answer. */
async function confirmed(
  errand: Errand,
  questions: string[],
  report: ImplementReport,
  where: Parameters<typeof confirm>[2],
): Promise<Reported> {
  const answers: Answer[] = [];
  for (const [position, question] of questions.entries()) {
    const names = [String(position + 1), `q${position + 1}`, wordsOf(question)];
    const given = report.answers.find((one) => names.includes(wordsOf(String(one.question))));
    const evidence = given?.answer.trim() ? await confirm(errand, given, where) : undefined;
    answers.push({ question: head(question, 1000), answer: given && evidence ? given.answer : null, evidence });
  }
  const disputes = [];
  for (const dispute of report.disputes) {
    disputes.push({
      finding: dispute.finding,
      reason: dispute.reason,
      evidence: await confirm(errand, dispute, where),
    });
  }
  return { ...report, answers, disputes };
}

async function call(errand: Errand, input: ImplementInput): Promise<Implemented> {
  const unit = unitOf(errand, input.node);
  const node = at(unit.members, input.member);
  const { tier, conversation, budgetUsd } = input;
  const agent = node.agent ?? errand.plan.agents.implementer;
  const ownJob = errand.job(errand.key);
  // A node never has two live agents, whatever became of the workflow that started the last one.
  await stopJobs(
    errand.run,
    (label, dir) => label.node === unit.id && label.agent !== undefined && !dir.startsWith(ownJob),
  );
  const start = await once(errand, `${errand.key}.start`, () => startOf(errand, unit, input));
  if (!hasStarted(ownJob)) warmChecks(errand, unit.id, start.base);
  const [{ workspace, failure }, packet] = await Promise.all([
    workspaceFor(errand, input, start),
    packetFor(errand, unit, input, start),
  ]);
  const { lay, moved, ...point } = start;
  if (failure) {
    const now = Date.now();
    return {
      ending: { kind: 'setup_failed', detail: failureText(failure) },
      call: {
        role: 'implement',
        agent: agent.use,
        tier,
        ending: 'setup_failed',
        startedAt: now,
        endedAt: now,
        usd: null,
        tokens: null,
      },
      saved: await describe(errand, unit, point),
      changedFiles: false,
    };
  }

  const { ending, ...called } = await ask(errand, {
    ...{
      role: 'implement',
      agent,
      tier,
      budgetUsd,
      node: unit.id,
      member: node.id,
      access: node.access,
      timeout: node.timeout,
    },
    title: reasonFor(input),
    cwd: workspace.path,
    prompt: implementPrompt(packet),
    resume: conversation && { conversation, prompt: followUpPrompt(packet) },
    resources: unit.footprint.resources,
  });
  const saved =
    unit.footprint.writes === 'nothing'
      ? await describe(errand, unit, point)
      : await save(errand, unit, workspace, point, input.moves);
  const where = { ...saved, cwd: workspace.path };
  return {
    ...called,
    ending:
      ending.kind === 'finished'
        ? { ...ending, report: await confirmed(errand, node.questions, ending.report, where) }
        : ending,
    saved,
    changedFiles: saved.tree !== start.tree,
  };
}

export async function implement(errand: Errand, input: ImplementInput): Promise<Implemented> {
  await needCommits(errand, input.tip, input.saved?.base, input.saved?.commit);
  return once(errand, errand.key, () => call(errand, input));
}
