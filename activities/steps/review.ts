// Reviewers and the arbiter read one commit. Afterwards, a snapshot shows whether they changed any file.
import { treeOf } from '../../src/git/commits';
import { changesBetween, redactedDiff } from '../../src/git/contents';
import { credentialRedactor } from '../../src/jobs/known-credentials';
import { hashOf } from '../../src/os/hash';
import type { Conversation } from '../../src/policy/endings';
import {
  arbitrationPrompt,
  goOnPrompt,
  reviewPrompt,
  type ReviewSubject,
  unusableInReview,
} from '../../src/policy/prompts/review';
import type { Arbitrated } from '../../src/policy/work/disputes';
import { markFinding, withId } from '../../src/policy/work/findings';
import type { ArbitrationInput, ReviewInput } from '../../src/policy/work/inputs';
import type { Reviewed } from '../../src/policy/work/reviews';
import { toolSettingsAmong } from '../../src/policy/work/tool-settings';
import { memoizeOnDisk } from '../../src/store/results';
import { jobsDir } from '../../src/store/runs';
import { safeKey } from '../../src/text/key';
import { snapshot } from '../../src/workspaces/snapshot';
import type { Workspace } from '../../src/workspaces/workspace';
import { type PlanRef, requireCommits, stopJobsOf, unitOf } from '../context';
import type { Operation } from '../operations';
import { agentCalled, callAgentInRole, fallbackKey, verifyCitation } from './call-agent';
import type { ExecutionRef } from './implement';
import { workLease, WorkspaceLease } from './leases';
import { allTasks, copyPlan, relationsOf } from './prompt-facts';
import { findWork } from './save-work';

/** With no node, it is the review of the whole change. */
export type ReviewCall = PlanRef & { node: string | null; execution: number } & ReviewInput;
export type ArbitrationCall = ExecutionRef & ArbitrationInput;

const DIFF_LIMIT = 120_000;
const MAX_FILES_LISTED = 200;

export const reviewKey = ({ node, execution, reviewer, number, commit, plan, fallback }: ReviewCall): string =>
  `${safeKey(node ?? 'run')}.${execution}.review-${safeKey(reviewer.name)}-${number}${fallbackKey({ fallback })}.${hashOf([commit, plan])}`;

export const arbitrationKey = ({ node, execution, number, commit, dispute, fallback }: ArbitrationCall): string =>
  `${safeKey(node)}.${execution}.arbitrate-${number}${fallbackKey({ fallback })}.${hashOf([commit, dispute])}`;

async function workUnderReview(
  operation: Operation,
  node: string | null,
  base: string,
): Promise<ReviewSubject['work']> {
  if (node === null) return { kind: 'whole', tasks: await allTasks(operation) };
  const unit = unitOf(operation, node);
  return { kind: 'unit', members: unit.members, ...(await relationsOf(operation, unit, base)) };
}

async function subjectOf(
  operation: Operation,
  { node, base, commit, since = base }: Pick<ReviewCall, 'node' | 'base' | 'commit' | 'since'>,
): Promise<ReviewSubject> {
  const { graph, run } = operation;
  const [changes, diff, work, planCopy] = await Promise.all([
    changesBetween(run.refs, since, commit),
    redactedDiff(run.refs, since, commit, { limit: DIFF_LIMIT, redact: credentialRedactor(jobsDir(run)) }),
    workUnderReview(operation, node, base),
    copyPlan(operation),
  ]);
  const files = changes.map(({ path }) => path);
  const toolSettings = toolSettingsAmong(files).slice(0, MAX_FILES_LISTED);
  return { graph, planCopy, work, files: files.slice(0, MAX_FILES_LISTED), toolSettings, diff };
}

const reviewLease = ({ pools }: Operation, node: string | null, reader: string): WorkspaceLease =>
  new WorkspaceLease(pools.reviews, `${safeKey(node ?? 'run')} ${safeKey(reader)}`, node);

/** A workspace that holds the commit. A setup that fails here is left for the checks to report. */
async function prepareReviewWorkspace(
  operation: Operation,
  lease: WorkspaceLease,
  commit: string,
  title: string,
): Promise<Workspace> {
  const found = await lease.find();
  if (found?.kind === 'review' && found.key === operation.key) return found.workspace;
  await stopJobsOf(operation, (label) => label.node === lease.node && label.title === title);
  const { workspace } = await lease.prepare(operation, commit);
  await lease.mark(workspace, { kind: 'review', key: operation.key });
  return workspace;
}

async function hasWritten({ pool }: WorkspaceLease, workspace: Workspace, commit: string): Promise<boolean> {
  const [now, tree] = await Promise.all([snapshot(pool, workspace), treeOf(pool.refs, commit)]);
  return now.tree !== tree || now.dirtySubmodules.length > 0;
}

const goingOn = (input: ReviewCall | ArbitrationCall): { conversation: Conversation; prompt: string } | undefined =>
  input.goOnWith && { conversation: input.goOnWith, prompt: goOnPrompt(input) };

/** An agent resumes a conversation only in the same folder, so one that stopped at the budget keeps its workspace. */
async function releaseUnlessStopped(lease: WorkspaceLease, { ending }: Reviewed | Arbitrated): Promise<void> {
  if (ending.kind !== 'over_budget') await lease.release();
}

async function callReviewer(
  operation: Operation,
  input: ReviewCall,
  lease: WorkspaceLease,
  workspace: Workspace,
  title: string,
): Promise<Reviewed> {
  const { node, reviewer, base, commit, tier, budgetUsd, conversation } = input;
  const subject = await subjectOf(operation, input);
  const last = node === null ? undefined : unitOf(operation, node).members.at(-1);
  const { implementer, reviewer: other } = operation.plan.agents;
  const { ending, ...called } = await callAgentInRole(operation, {
    ...{ role: 'review', review: reviewer.name, node, title, access: 'read', tier, budgetUsd },
    agent: agentCalled(reviewer.kind === 'self' ? (last?.agent ?? implementer) : other, input),
    fallback: input.fallback,
    cwd: workspace.path,
    readable: subject.planCopy && [subject.planCopy.folder],
    unusable: unusableInReview(operation.graph),
    changedFiles: subject.files,
    prompt: reviewPrompt(subject, input),
    resume: goingOn(input) ?? (conversation && { conversation, prompt: reviewPrompt(subject, input, true) }),
    timeout: last?.timeout,
  });
  const wrote = await hasWritten(lease, workspace, commit);
  if (ending.kind !== 'finished') return { ...called, ending, wrote };
  const findings = [];
  for (const finding of ending.report.findings) {
    const evidence = await verifyCitation(operation, finding, { base, commit, cwd: workspace.path });
    findings.push(withId(markFinding(finding, reviewer.name, evidence), hashOf));
  }
  return { ...called, ending: { kind: 'finished', report: { verdict: ending.report.verdict, findings } }, wrote };
}

export async function review(operation: Operation, input: ReviewCall): Promise<Reviewed> {
  const { node, reviewer, base, commit, since, hostEpoch } = input;
  await requireCommits(operation, base, commit, since);
  // An agent resumes a conversation only in the same folder, so the implementer reviews itself where it worked.
  const own = reviewer.kind === 'self' && node !== null ? await findWork(operation, node, input) : undefined;
  const lease =
    own && node !== null ? workLease(operation, node) : reviewLease(operation, node, `review ${reviewer.name}`);
  const title = `review (${reviewer.name})`;
  const reviewed = await memoizeOnDisk(operation.run, operation.key, async () => {
    const workspace = own?.workspace ?? (await prepareReviewWorkspace(operation, lease, commit, title));
    return callReviewer(operation, input, lease, workspace, title);
  });
  if (!own) {
    await releaseUnlessStopped(lease, reviewed);
  } else if (reviewed.wrote) {
    await lease.prepare(operation, commit);
    await lease.mark(own.workspace, { kind: 'work', base, hostEpoch });
  }
  return reviewed;
}

export async function arbitrate(operation: Operation, input: ArbitrationCall): Promise<Arbitrated> {
  const { node, base, commit, tier, budgetUsd } = input;
  await requireCommits(operation, base, commit);
  const lease = reviewLease(operation, node, 'arbiter');
  const arbitrated = await memoizeOnDisk(operation.run, operation.key, async (): Promise<Arbitrated> => {
    const workspace = await prepareReviewWorkspace(operation, lease, commit, 'arbitrate');
    const subject = await subjectOf(operation, input);
    const { ending, ...called } = await callAgentInRole(operation, {
      ...{ role: 'arbitrate', node, title: 'arbitrate', access: 'read', tier, budgetUsd },
      agent: agentCalled(operation.plan.agents.reviewer, input),
      fallback: input.fallback,
      cwd: workspace.path,
      readable: subject.planCopy && [subject.planCopy.folder],
      changedFiles: subject.files,
      prompt: arbitrationPrompt(subject, input),
      resume: goingOn(input),
    });
    if (ending.kind !== 'finished') return { ...called, ending };
    if (await hasWritten(lease, workspace, commit)) {
      const detail = 'it changed files, so its ruling was thrown away';
      return { ...called, ending: { kind: 'invalid_report', detail } };
    }
    const { verdict, reason } = ending.report;
    const evidence = await verifyCitation(operation, ending.report, { base, commit, cwd: workspace.path });
    return { ...called, ending: { kind: 'finished', report: { verdict, reason, evidence } } };
  });
  await releaseUnlessStopped(lease, arbitrated);
  return arbitrated;
}
