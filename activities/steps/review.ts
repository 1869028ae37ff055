// Reviewers and the arbiter read one commit. That they changed nothing is verified.
import { at } from '../../src/policy/outline';
import { originOf } from '../../src/policy/plan';
import { arbitrationPrompt, reviewPrompt, type Subject } from '../../src/policy/prompts/review';
import type { Arbitrated } from '../../src/policy/work/disputes';
import { markFinding } from '../../src/policy/work/findings';
import type { ArbitrationOrder, ReviewOrder } from '../../src/policy/work/orders';
import type { Reviewed } from '../../src/policy/work/reviews';
import { keyOf } from '../../src/text/key';
import { changesBetween, diffText, treeOf } from '../git/commits';
import { landedBetween } from '../git/refs';
import { needCommits, type OnPlan, poolOf, unitOf } from '../host/context';
import { hashOf } from '../host/hash';
import { type Errand, once } from '../host/errands';
import { snapshot, type Workspace } from '../workspaces';
import { ask, confirm } from './agent';
import { clearDesk, type Desk, findDesk, layDesk, leaveNote } from './desk';
import type { OnStretch } from './implement';
import { findWork, workDesk, type WorkNote } from './save';
import { stopJobs } from './stop';

/** With no node, it is the review of the whole change. */
export type ReviewInput = OnPlan & { node: string | null; stretch: number } & ReviewOrder;
export type ArbitrationInput = OnStretch & ArbitrationOrder;

const DIFF_LIMIT = 120_000;
const FILES_LISTED = 200;

export const reviewKey = ({ node, stretch, reviewer, number, commit, plan }: ReviewInput): string =>
  `${keyOf(node ?? 'run')}.${stretch}.review-${keyOf(reviewer.name)}-${number}.${hashOf([commit, plan])}`;

export const arbitrationKey = ({ node, stretch, number, commit, dispute }: ArbitrationInput): string =>
  `${keyOf(node)}.${stretch}.arbitrate-${number}.${hashOf([commit, dispute])}`;

async function subjectOf(errand: Errand, node: string | null, from: string, to: string): Promise<Subject> {
  const { graph, run } = errand;
  const [changes, diff, landed] = await Promise.all([
    changesBetween(run.refs, from, to),
    diffText(run.refs, from, to, { limit: DIFF_LIMIT }),
    node === null ? landedBetween(run.refs, originOf(errand.plan), to) : [],
  ]);
  const ids = new Set(landed.flatMap(({ nodes }) => nodes));
  return {
    graph,
    nodes: node === null ? graph.nodes.filter(({ id }) => ids.has(id)) : unitOf(errand, node).members,
    whole: node === null,
    files: changes.slice(0, FILES_LISTED).map(({ path }) => path),
    diff,
  };
}

const readingDesk = (errand: Errand, node: string | null, reader: string): Desk => ({
  pool: poolOf(errand, 'reviews'),
  holder: `${keyOf(node ?? 'run')} ${keyOf(reader)}`,
  node,
});

/** A workspace that holds the commit. A setup that fails here is left for the checks to report. */
async function sitAt(errand: Errand, desk: Desk, commit: string, title: string): Promise<Workspace> {
  const found = await findDesk<string>(desk);
  if (found?.note === errand.key) return found.workspace;
  await stopJobs(errand.run, (label) => label.node === desk.node && label.title === title);
  const { workspace } = await layDesk(errand, desk, commit);
  await leaveNote(workspace, desk, errand.key);
  return workspace;
}

async function hasWritten({ run }: Errand, { pool }: Desk, workspace: Workspace, commit: string): Promise<boolean> {
  const [now, tree] = await Promise.all([snapshot(pool, workspace), treeOf(run.refs, commit)]);
  return now.tree !== tree || now.dirtySubmodules.length > 0;
}

async function hear(
  errand: Errand,
  input: ReviewInput,
  desk: Desk,
  workspace: Workspace,
  title: string,
): Promise<Reviewed> {
  const { node, reviewer, base, commit, since, tier, budgetUsd, conversation } = input;
  const subject = await subjectOf(errand, node, since ?? base, commit);
  const author = reviewer.kind === 'self' ? at(subject.nodes, subject.nodes.length - 1) : undefined;
  const { implementer, reviewer: other } = errand.plan.agents;
  const prompt = reviewPrompt(subject, input);
  const { ending, ...called } = await ask(errand, {
    ...{ role: 'review', review: reviewer.name, node, title, access: 'read', tier, budgetUsd, prompt },
    agent: author ? (author.agent ?? implementer) : other,
    cwd: workspace.path,
    resume: conversation && { conversation, prompt },
    timeout: subject.whole ? undefined : subject.nodes.at(-1)?.timeout,
  });
  const wrote = await hasWritten(errand, desk, workspace, commit);
  if (ending.kind !== 'finished') return { ...called, ending, wrote };
  const findings = [];
  for (const finding of ending.report.findings) {
    findings.push(
      markFinding(finding, reviewer.name, await confirm(errand, finding, { base, commit, cwd: workspace.path })),
    );
  }
  return { ...called, ending: { kind: 'finished', report: { verdict: ending.report.verdict, findings } }, wrote };
}

/** A conversation belongs to its folder, so the implementer reviews itself where it worked. */
async function hearSelf(
  errand: Errand,
  input: ReviewInput,
  node: string,
  workspace: Workspace,
  title: string,
): Promise<Reviewed> {
  const desk = workDesk(errand, node);
  const reviewed = await once(errand, errand.key, () => hear(errand, input, desk, workspace, title));
  if (reviewed.wrote) {
    await layDesk(errand, desk, input.commit);
    await leaveNote(workspace, desk, { base: input.base, moves: input.moves } satisfies WorkNote);
  }
  return reviewed;
}

export async function review(errand: Errand, input: ReviewInput): Promise<Reviewed> {
  const { node, reviewer, base, commit, since } = input;
  await needCommits(errand, base, commit, since);
  const title = `review (${reviewer.name})`;
  const own = reviewer.kind === 'self' && node !== null ? await findWork(errand, node, input) : undefined;
  if (own && node !== null) return hearSelf(errand, input, node, own.workspace, title);
  const desk = readingDesk(errand, node, `review ${reviewer.name}`);
  const reviewed = await once(errand, errand.key, async () =>
    hear(errand, input, desk, await sitAt(errand, desk, commit, title), title),
  );
  await clearDesk(desk);
  return reviewed;
}

export async function arbitrate(errand: Errand, input: ArbitrationInput): Promise<Arbitrated> {
  const { node, base, commit, tier, budgetUsd } = input;
  await needCommits(errand, base, commit);
  const desk = readingDesk(errand, node, 'arbiter');
  const arbitrated = await once(errand, errand.key, async (): Promise<Arbitrated> => {
    const workspace = await sitAt(errand, desk, commit, 'arbitrate');
    const { ending, ...called } = await ask(errand, {
      ...{ role: 'arbitrate', node, title: 'arbitrate', access: 'read', tier, budgetUsd },
      agent: errand.plan.agents.reviewer,
      cwd: workspace.path,
      prompt: arbitrationPrompt(await subjectOf(errand, node, base, commit), input),
    });
    if (ending.kind !== 'finished') return { ...called, ending };
    if (await hasWritten(errand, desk, workspace, commit)) {
      return {
        ...called,
        ending: { kind: 'invalid_report', detail: 'it changed files, so its ruling was thrown away' },
      };
    }
    const { verdict, reason } = ending.report;
    const evidence = await confirm(errand, ending.report, { base, commit, cwd: workspace.path });
    return { ...called, ending: { kind: 'finished', report: { verdict, reason, evidence } } };
  });
  await clearDesk(desk);
  return arbitrated;
}
