// The implementer's call: its workspace, its packet, and what it left behind.
import type { Unit } from '../../src/graph/model';
import type { Answer } from '../../src/policy/account';
import { at } from '../../src/policy/outline';
import { followUpPrompt, implementPrompt, type Packet } from '../../src/policy/prompts/implement';
import type { ImplementReport } from '../../src/policy/reports';
import type { Implemented, Reported } from '../../src/policy/work/implement';
import type { ImplementInput } from '../../src/policy/work/inputs';
import { failureText, reasonFor } from '../../src/policy/work/wording';
import type { CheckFailure } from '../../src/policy/work/work';
import { readAccount } from '../../src/store/records';
import { head } from '../../src/text/excerpt';
import { keyOf } from '../../src/text/key';
import { replay } from '../../src/git/commits';
import { saveWork } from '../../src/git/refs';
import { needCommits, type PlanRef, unitOf } from '../context';
import { hashOf } from '../../src/os/hash';
import { type Operation, once } from '../operations';
import { keepFolder } from './leftovers';
import { hasStarted } from '../../src/jobs/job';
import type { Workspace } from '../../src/workspaces';
import { ask, confirm } from './call-agent';
import { warmChecks } from './checks';
import { atDesk, layDesk, leaveNote } from './prepare-workspace';
import { currentWork, describe, findWork, type Point, pointOf, save, workDesk, type WorkNote } from './save-work';
import { stopJobs } from './stop';

export interface OnExecution extends PlanRef {
  node: string;
  execution: number;
}

export interface ImplementCall extends OnExecution, ImplementInput {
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

export const implementKey = ({ node, execution, number, member, callReason, tier, plan }: ImplementCall): string =>
  `${keyOf(node)}.${execution}.implement-${number}.${hashOf([member, callReason, tier, plan])}`;

/** Work is always taken up on the tip, which holds all the node's dependencies. */
async function startOf(operation: Operation, unit: Unit, input: ImplementCall): Promise<Start> {
  const { tip, saved } = input;
  const writes = unit.footprint.writes !== 'nothing';
  if (writes && saved?.base === tip && (await findWork(operation, unit.id, input))?.base === tip) {
    return { ...(await pointOf(operation, saved)), lay: false, moved: false };
  }
  const work = writes ? await currentWork(operation, unit, input) : undefined;
  const dirty = work?.dirtySubmodules.length ? await findWork(operation, unit.id, input) : undefined;
  // No commit holds such edits, and the workspace is about to be laid anew.
  if (dirty) await keepFolder(operation.run, dirty.workspace.home, unit.id);
  const moved = work !== undefined && work.base !== tip;
  const replayed = work && work.commit !== work.base ? await replay(operation.run.refs, work.commit, tip) : undefined;
  if (!work || !replayed || replayed.kind === 'empty') {
    return { ...(await pointOf(operation, { base: tip, commit: tip, conflicts: [] })), lay: true, moved };
  }
  await saveWork(operation.run.refs, unit.id, replayed.commit, input.hostEpoch);
  const conflicts = [...new Set([...work.conflicts, ...(replayed.kind === 'conflict' ? replayed.files : [])])];
  return { base: tip, commit: replayed.commit, tree: replayed.tree, conflicts, lay: true, moved };
}

async function workspaceFor(
  operation: Operation,
  input: ImplementCall,
  start: Start,
): Promise<{ workspace: Workspace; failure?: CheckFailure }> {
  const found = await findWork(operation, input.node, input);
  if (found && (!start.lay || hasStarted(operation.job(operation.key)))) return found;
  const desk = workDesk(operation, input.node);
  const { workspace, failure } = await atDesk(desk, () => layDesk(operation, desk, start.commit), operation.signal);
  // If the node's own changes broke the setup, its agent is the one to mend them.
  if (failure && start.commit === start.base) return { workspace, failure };
  await leaveNote(workspace, desk, { base: start.base, hostEpoch: input.hostEpoch } satisfies WorkNote);
  return { workspace };
}

async function packetFor(
  operation: Operation,
  unit: Unit,
  order: ImplementCall,
  { moved, conflicts }: Start,
): Promise<Packet> {
  const dependencies = await Promise.all(
    unit.dependsOn.slice(-DEPENDENCIES_TOLD).map(async (id) => {
      const { members } = unitOf(operation, id);
      return {
        node: at(members, members.length - 1),
        cut: order.cut.includes(id),
        account: await readAccount(operation.run, id),
      };
    }),
  );
  return {
    graph: operation.graph,
    unattended: operation.plan.options.unattended ?? false,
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
  operation: Operation,
  questions: string[],
  report: ImplementReport,
  where: Parameters<typeof confirm>[2],
): Promise<Reported> {
  const answers: Answer[] = [];
  for (const [position, question] of questions.entries()) {
    const names = [String(position + 1), `q${position + 1}`, wordsOf(question)];
    const given = report.answers.find((one) => names.includes(wordsOf(String(one.question))));
    const evidence = given?.answer.trim() ? await confirm(operation, given, where) : undefined;
    answers.push({ question: head(question, 1000), answer: given && evidence ? given.answer : null, evidence });
  }
  const disputes = [];
  for (const dispute of report.disputes) {
    disputes.push({
      finding: dispute.finding,
      reason: dispute.reason,
      evidence: await confirm(operation, dispute, where),
    });
  }
  return { ...report, answers, disputes };
}

async function call(operation: Operation, input: ImplementCall): Promise<Implemented> {
  const unit = unitOf(operation, input.node);
  const node = at(unit.members, input.member);
  const { tier, conversation, budgetUsd } = input;
  const agent = node.agent ?? operation.plan.agents.implementer;
  const ownJob = operation.job(operation.key);
  // A node never has two live agents, whatever became of the workflow that started the last one.
  await stopJobs(
    operation.run,
    (label, dir) => label.node === unit.id && label.agent !== undefined && !dir.startsWith(ownJob),
  );
  const start = await once(operation, `${operation.key}.start`, () => startOf(operation, unit, input));
  if (!hasStarted(ownJob)) warmChecks(operation, unit.id, start.base);
  const [{ workspace, failure }, packet] = await Promise.all([
    workspaceFor(operation, input, start),
    packetFor(operation, unit, input, start),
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
      saved: await describe(operation, unit, point),
      changedFiles: false,
    };
  }

  const { ending, ...called } = await ask(operation, {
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
      ? await describe(operation, unit, point)
      : await save(operation, unit, workspace, point, input.hostEpoch);
  const where = { ...saved, cwd: workspace.path };
  return {
    ...called,
    ending:
      ending.kind === 'finished'
        ? { ...ending, report: await confirmed(operation, node.questions, ending.report, where) }
        : ending,
    saved,
    changedFiles: saved.tree !== start.tree,
  };
}

export async function implement(operation: Operation, input: ImplementCall): Promise<Implemented> {
  await needCommits(operation, input.tip, input.saved?.base, input.saved?.commit);
  return once(operation, operation.key, () => call(operation, input));
}
