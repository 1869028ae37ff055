// The implementer's call: prepare its workspace, call it, and save its work.
import { join } from 'node:path';
import { replay } from '../../src/git/commits';
import type { Unit } from '../../src/graph/model';
import { hasStarted, stopJob } from '../../src/jobs/job';
import { hashOf } from '../../src/os/hash';
import type { Answer } from '../../src/policy/account';
import { itemAt } from '../../src/policy/outline';
import {
  followUpPrompt,
  implementPrompt,
  type PromptContext,
  unusableInReport,
} from '../../src/policy/prompts/implement';
import type { ImplementReport } from '../../src/policy/reports';
import { namesQuestion } from '../../src/policy/work/answers';
import type { Implemented, Reported } from '../../src/policy/work/implement';
import type { ImplementInput } from '../../src/policy/work/inputs';
import { claimsComplete, proposalIn } from '../../src/policy/work/restating';
import { failureText, reasonFor } from '../../src/policy/work/wording';
import type { Saved } from '../../src/policy/work/work';
import { loadResult, memoizeOnDisk, saveResult } from '../../src/store/results';
import { jobsDir } from '../../src/store/runs';
import { head } from '../../src/text/excerpt';
import { safeKey } from '../../src/text/key';
import { type PlanRef, requireCommits, type RunContext, stopJobsOf, unitOf } from '../context';
import type { Operation } from '../operations';
import { saveWithAutofix } from './autofix';
import { agentCalled, callAgentInRole, fallbackKey, verifyCitation, withoutCredentials } from './call-agent';
import { type Prepared, workLease } from './leases';
import { keepFolder } from './leftovers';
import { copyPlan, moveBetween, relationsOf, subjectsBefore } from './prompt-facts';
import {
  bringBackSideWork,
  currentWork,
  describeWork,
  findWork,
  ignoreRefusal,
  saveWorkspace,
  withTree,
  type WorkCommit,
} from './save-work';
import { warmChecks } from './warm-up';

export interface ExecutionRef extends PlanRef {
  node: string;
  execution: number;
}

export interface ImplementCall extends ExecutionRef, ImplementInput {
  /** The tip when the node's workflow started. */
  tip: string;
  /** Its dependencies that were cut. */
  cut: string[];
}

/** The commit that the call starts from. */
interface StartingPoint extends WorkCommit {
  /** Whether the workspace must first be prepared for this commit. */
  needsCheckout: boolean;
  /** The work's earlier base, if the tip has moved since it was saved. */
  movedFrom?: string;
}

type CallResult = Awaited<ReturnType<typeof callAgentInRole<'implement'>>>;

export const implementKey = ({
  node,
  execution,
  number,
  member,
  callReason,
  tier,
  plan,
  fallback,
  messages = [],
}: ImplementCall): string =>
  `${safeKey(node)}.${execution}.implement-${number}${fallbackKey({ fallback })}.${hashOf([member, callReason, tier, plan, ...messages])}`;

/** Every call starts on the tip, which holds all the node's dependencies. Earlier work is rebased onto it. */
async function startingPointOf(operation: Operation, unit: Unit, input: ImplementCall): Promise<StartingPoint> {
  const { tip, saved } = input;
  const writes = unit.footprint.writes !== 'nothing';
  if (writes && saved?.base === tip && (await findWork(operation, unit.id, input))?.base === tip)
    return { ...(await withTree(operation, saved)), needsCheckout: false };
  const work = writes ? await currentWork(operation, unit, input) : undefined;
  const dirty = work?.dirtySubmodules.length ? await findWork(operation, unit.id, input) : undefined;
  // No commit holds such edits, and the workspace is about to be reset.
  if (dirty) await keepFolder(operation.run, dirty.workspace.parentDir, unit.id);
  const movedFrom = work && work.base !== tip ? work.base : undefined;
  const replayed = work && work.commit !== work.base ? await replay(operation.run.refs, work.commit, tip) : undefined;
  if (!work || !replayed || replayed.kind === 'empty')
    return {
      ...(await withTree(operation, { base: tip, commit: tip, conflicts: [] })),
      needsCheckout: true,
      movedFrom,
    };
  await operation.store.saveWork(unit.id, replayed.commit, input.hostEpoch);
  const conflicts = [...new Set([...work.conflicts, ...(replayed.kind === 'conflict' ? replayed.files : [])])];
  return { base: tip, commit: replayed.commit, tree: replayed.tree, conflicts, needsCheckout: true, movedFrom };
}

async function workspaceFor(operation: Operation, input: ImplementCall, start: StartingPoint): Promise<Prepared> {
  const found = await findWork(operation, input.node, input);
  if (found && (!start.needsCheckout || hasStarted(operation.jobDir(operation.key)))) return found;
  const lease = workLease(operation, input.node);
  const { workspace, failure } = await lease.use(() => lease.prepare(operation, start.commit), operation.signal);
  // If the node's own changes broke the setup, its agent is the one to fix them.
  if (failure && start.commit === start.base) return { workspace, failure };
  await lease.mark(workspace, { kind: 'work', base: start.base, hostEpoch: input.hostEpoch });
  return { workspace };
}

async function promptContextFor(
  operation: Operation,
  unit: Unit,
  input: ImplementCall,
  { base, commit, movedFrom, conflicts }: StartingPoint,
): Promise<PromptContext> {
  const [relations, planCopy, subjects, move] = await Promise.all([
    relationsOf(operation, unit, base, input.cut),
    copyPlan(operation),
    subjectsBefore(operation),
    movedFrom === undefined ? undefined : moveBetween(operation, movedFrom, base),
  ]);
  const { unattended = false } = operation.plan.options;
  const situation = { input, move, conflicts, base: commit === base ? undefined : base };
  return { graph: operation.graph, planCopy, subjects, unattended, unit, ...relations, ...situation };
}

/** An answer with no evidence counts as no answer. */
async function withVerifiedCitations(
  operation: Operation,
  questions: string[],
  report: ImplementReport,
  where: Parameters<typeof verifyCitation>[2],
): Promise<Reported> {
  const answers: Answer[] = [];
  for (const [position, question] of questions.entries()) {
    const given = report.answers.find((one) => namesQuestion(one.question, questions, position));
    const evidence = given?.answer.trim() ? await verifyCitation(operation, given, where) : undefined;
    answers.push({ question: head(question, 1000), answer: given && evidence ? given.answer : null, evidence });
  }
  const disputes = [];
  for (const { finding, reason, ...citation } of report.disputes)
    disputes.push({ finding, reason, evidence: await verifyCitation(operation, citation, where) });
  return { ...report, answers, disputes };
}

async function callImplementer(operation: Operation, input: ImplementCall): Promise<Implemented> {
  const unit = unitOf(operation, input.node);
  const node = itemAt(unit.members, input.member);
  const { tier, conversation, budgetUsd } = input;
  const agent = agentCalled(node.agent ?? operation.plan.agents.implementer, input);
  const ownJob = operation.jobDir(operation.key);
  // A node never has two live agents, whatever became of the workflow that started the last one.
  await stopJobsOf(
    operation,
    (label, dir) =>
      label.node === unit.id && (label.agent !== undefined || label.kind === 'autofix') && !dir.startsWith(ownJob),
  );
  const start = await memoizeOnDisk(operation.run, `${operation.key}.start`, () =>
    startingPointOf(operation, unit, input),
  );
  const before = { base: start.base, commit: start.commit, tree: start.tree, conflicts: start.conflicts };
  // Two setups are worth running at once. With none, preparing a second workspace now would only delay the agent.
  const warming = hasStarted(ownJob) ? 'never' : operation.graph.workspace.setup.length > 0 ? 'before' : 'after';
  if (warming === 'before') warmChecks(operation, unit.id, start.base);
  const [{ workspace, failure }, promptContext] = await Promise.all([
    workspaceFor(operation, input, start),
    promptContextFor(operation, unit, input, start),
  ]);
  if (failure) {
    const [startedAt, kind] = [Date.now(), 'setup_failed' as const];
    const noUsage = { startedAt, endedAt: startedAt, usd: null, tokens: null };
    return {
      ending: { kind, detail: failureText(failure) },
      call: { role: 'implement', agent: agent.use, tier, ending: kind, ...noUsage },
      saved: await describeWork(operation, unit, before),
      changedFiles: false,
    };
  }

  if (warming === 'after') warmChecks(operation, unit.id, start.base);
  // A call whose work could not be saved, as when a signing key was locked, is not made again after `retry`.
  const unsavedKey = `${implementKey({ ...input, execution: 0 })}.unsaved`;
  const unsaved = loadResult<{ result: CallResult; tree: string }>(operation.run, unsavedKey);
  const result =
    unsaved?.result ??
    (await callAgentInRole(operation, {
      fallback: input.fallback,
      ...{ role: 'implement', agent, tier, budgetUsd, node: unit.id, member: node.id },
      access: node.access,
      timeout: node.timeout,
      title: reasonFor(input),
      cwd: workspace.path,
      readable: promptContext.planCopy && [promptContext.planCopy.folder],
      unusable: unusableInReport(promptContext),
      changedFiles: input.written,
      prompt: implementPrompt(promptContext),
      resume: conversation && { conversation, prompt: followUpPrompt(promptContext) },
    }));
  const { ending: said, ...called } = result;
  const treeBefore = unsaved?.tree ?? before.tree;
  if (said.kind !== 'finished' && unit.footprint.writes !== 'nothing')
    await bringBackSideWork(operation, unit.id, workspace).catch(ignoreRefusal);
  const proposalOf = (one: typeof said): string | undefined =>
    (one.kind === 'finished' ? proposalIn(one.report) : undefined) ?? input.proposedMessage;
  const save = (last: WorkCommit, proposedMessage = proposalOf(said)): Promise<Saved> =>
    saveWorkspace(operation, unit, workspace, last, { ...input, proposedMessage }).catch(async (error: unknown) => {
      if (said.kind === 'finished') await saveResult(operation.run, unsavedKey, { result, tree: treeBefore });
      throw error;
    });
  const isComplete = said.kind === 'finished' && claimsComplete(said.report) && node === unit.members.at(-1);
  const { saved: first, autofixFailures } =
    unit.footprint.writes === 'nothing'
      ? { saved: await describeWork(operation, unit, before) }
      : isComplete
        ? await saveWithAutofix(operation, unit, workspace, before, save)
        : { saved: await save(before) };
  const ending = first.hazards ? withoutCredentials(operation, said, workspace.path, first.files) : said;
  // The message may repeat a credential that was only found as the files were saved.
  const saved = proposalOf(ending) === proposalOf(said) ? first : await save(first, proposalOf(ending));
  const where = { ...saved, cwd: workspace.path };
  return {
    ...called,
    ending:
      ending.kind === 'finished'
        ? { ...ending, report: await withVerifiedCitations(operation, node.questions, ending.report, where) }
        : ending,
    saved,
    changedFiles: saved.tree !== treeBefore,
    autofixFailures,
  };
}

/** Stops the call's agent, or keeps it from starting. `-fresh` is where a conversation that is gone starts over. */
export async function interrupt({ run }: RunContext, input: ImplementCall): Promise<void> {
  const dir = join(jobsDir(run), implementKey(input));
  await Promise.all([dir, `${dir}-fresh`].map(stopJob));
}

export async function implement(operation: Operation, input: ImplementCall): Promise<Implemented> {
  await requireCommits(operation, input.tip, input.saved?.base, input.saved?.commit);
  return memoizeOnDisk(operation.run, operation.key, () => callImplementer(operation, input));
}
