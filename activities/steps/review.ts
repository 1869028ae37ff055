// Reviewers and the arbiter read one commit. That they changed nothing is verified.
import { at } from '../../src/policy/outline';
import { originOf } from '../../src/policy/plan';
import { arbitrationPrompt, reviewPrompt, type Subject } from '../../src/policy/prompts/review';
import type { Arbitrated } from '../../src/policy/work/disputes';
import { markFinding } from '../../src/policy/work/findings';
import type { ArbitrationInput, ReviewInput } from '../../src/policy/work/inputs';
import type { Reviewed } from '../../src/policy/work/reviews';
import { keyOf } from '../../src/text/key';
import { changesBetween, diffText, treeOf } from '../../src/git/commits';
import { landedBetween } from '../../src/git/refs';
import { needCommits, type PlanRef, poolOf, unitOf } from '../context';
import { hashOf } from '../../src/os/hash';
import { type Operation, once } from '../operations';
import { snapshot, type Workspace } from '../../src/workspaces';
import { ask, confirm } from './call-agent';
import { clearDesk, type Desk, findDesk, layDesk, leaveNote } from './prepare-workspace';
import type { OnExecution } from './implement';
import { findWork, workDesk, type WorkNote } from './save-work';
import { stopJobs } from './stop';

/** With no node, it is the review of the whole change. */
export type ReviewCall = PlanRef & { node: string | null; execution: number } & ReviewInput;
export type ArbitrationCall = OnExecution & ArbitrationInput;

const DIFF_LIMIT = 120_000;
const FILES_LISTED = 200;

export const reviewKey = ({ node, execution, reviewer, number, commit, plan }: ReviewCall): string =>
  `${keyOf(node ?? 'run')}.${execution}.review-${keyOf(reviewer.name)}-${number}.${hashOf([commit, plan])}`;

export const arbitrationKey = ({ node, execution, number, commit, dispute }: ArbitrationCall): string =>
  `${keyOf(node)}.${execution}.arbitrate-${number}.${hashOf([commit, dispute])}`;

async function subjectOf(operation: Operation, node: string | null, from: string, to: string): Promise<Subject> {
  const { graph, run } = operation;
  const [changes, diff, landed] = await Promise.all([
    changesBetween(run.refs, from, to),
    diffText(run.refs, from, to, { limit: DIFF_LIMIT }),
    node === null ? landedBetween(run.refs, originOf(operation.plan), to) : [],
  ]);
  const ids = new Set(landed.flatMap(({ nodes }) => nodes));
  return {
    graph,
    nodes: node === null ? graph.nodes.filter(({ id }) => ids.has(id)) : unitOf(operation, node).members,
    whole: node === null,
    files: changes.slice(0, FILES_LISTED).map(({ path }) => path),
    diff,
  };
}

const readingDesk = (operation: Operation, node: string | null, reader: string): Desk => ({
  pool: poolOf(operation, 'reviews'),
  holder: `${keyOf(node ?? 'run')} ${keyOf(reader)}`,
  node,
});

/** A workspace that holds the commit. A setup that fails here is left for the checks to report. */
async function sitAt(operation: Operation, desk: Desk, commit: string, title: string): Promise<Workspace> {
  const found = await findDesk<string>(desk);
  if (found?.note === operation.key) return found.workspace;
  await stopJobs(operation.run, (label) => label.node === desk.node && label.title === title);
  const { workspace } = await layDesk(operation, desk, commit);
  await leaveNote(workspace, desk, operation.key);
  return workspace;
}

async function hasWritten({ run }: Operation, { pool }: Desk, workspace: Workspace, commit: string): Promise<boolean> {
  const [now, tree] = await Promise.all([snapshot(pool, workspace), treeOf(run.refs, commit)]);
  return now.tree !== tree || now.dirtySubmodules.length > 0;
}

async function hear(
  operation: Operation,
  input: ReviewCall,
  desk: Desk,
  workspace: Workspace,
  title: string,
): Promise<Reviewed> {
  const { node, reviewer, base, commit, since, tier, budgetUsd, conversation } = input;
  const subject = await subjectOf(operation, node, since ?? base, commit);
  const author = reviewer.kind === 'self' ? at(subject.nodes, subject.nodes.length - 1) : undefined;
  const { implementer, reviewer: other } = operation.plan.agents;
  const prompt = reviewPrompt(subject, input);
  const { ending, ...called } = await ask(operation, {
    ...{ role: 'review', review: reviewer.name, node, title, access: 'read', tier, budgetUsd, prompt },
    agent: author ? (author.agent ?? implementer) : other,
    cwd: workspace.path,
    resume: conversation && { conversation, prompt },
    timeout: subject.whole ? undefined : subject.nodes.at(-1)?.timeout,
  });
  const wrote = await hasWritten(operation, desk, workspace, commit);
  if (ending.kind !== 'finished') return { ...called, ending, wrote };
  const findings = [];
  for (const finding of ending.report.findings) {
    findings.push(
      markFinding(finding, reviewer.name, await confirm(operation, finding, { base, commit, cwd: workspace.path })),
    );
  }
  return { ...called, ending: { kind: 'finished', report: { verdict: ending.report.verdict, findings } }, wrote };
}

/** A conversation belongs to its folder, so the implementer reviews itself where it worked. */
async function hearSelf(
  operation: Operation,
  input: ReviewCall,
  node: string,
  workspace: Workspace,
  title: string,
): Promise<Reviewed> {
  const desk = workDesk(operation, node);
  const reviewed = await once(operation, operation.key, () => hear(operation, input, desk, workspace, title));
  if (reviewed.wrote) {
    await layDesk(operation, desk, input.commit);
    await leaveNote(workspace, desk, { base: input.base, hostEpoch: input.hostEpoch } satisfies WorkNote);
  }
  return reviewed;
}

export async function review(operation: Operation, input: ReviewCall): Promise<Reviewed> {
  const { node, reviewer, base, commit, since } = input;
  await needCommits(operation, base, commit, since);
  const title = `review (${reviewer.name})`;
  const own = reviewer.kind === 'self' && node !== null ? await findWork(operation, node, input) : undefined;
  if (own && node !== null) return hearSelf(operation, input, node, own.workspace, title);
  const desk = readingDesk(operation, node, `review ${reviewer.name}`);
  const reviewed = await once(operation, operation.key, async () =>
    hear(operation, input, desk, await sitAt(operation, desk, commit, title), title),
  );
  await clearDesk(desk);
  return reviewed;
}

export async function arbitrate(operation: Operation, input: ArbitrationCall): Promise<Arbitrated> {
  const { node, base, commit, tier, budgetUsd } = input;
  await needCommits(operation, base, commit);
  const desk = readingDesk(operation, node, 'arbiter');
  const arbitrated = await once(operation, operation.key, async (): Promise<Arbitrated> => {
    const workspace = await sitAt(operation, desk, commit, 'arbitrate');
    const { ending, ...called } = await ask(operation, {
      ...{ role: 'arbitrate', node, title: 'arbitrate', access: 'read', tier, budgetUsd },
      agent: operation.plan.agents.reviewer,
      cwd: workspace.path,
      prompt: arbitrationPrompt(await subjectOf(operation, node, base, commit), input),
    });
    if (ending.kind !== 'finished') return { ...called, ending };
    if (await hasWritten(operation, desk, workspace, commit)) {
      return {
        ...called,
        ending: { kind: 'invalid_report', detail: 'it changed files, so its ruling was thrown away' },
      };
    }
    const { verdict, reason } = ending.report;
    const evidence = await confirm(operation, ending.report, { base, commit, cwd: workspace.path });
    return { ...called, ending: { kind: 'finished', report: { verdict, reason, evidence } } };
  });
  await clearDesk(desk);
  return arbitrated;
}
