// The steps of a pull request's workflow. Each runs in a process of its own, with the environment of the shell that asked
// for the request to be followed, and may be repeated after a kill.
import { sendNotice } from '../../../activities/steps/status';
import { messageOf } from '../../errors';
import { isForgeError } from '../../forges/errors';
import type { Forge } from '../../forges/forge';
import { afterSignal, nextOf, pauseOf } from '../../policy/pull/next';
import {
  type Follow,
  type Following,
  isFollowing,
  type Published,
  type PullNext,
  type PullStep,
  withProgress,
} from '../../policy/pull/pull';
import { hasEnded } from '../../policy/status';
import { noteRequest, readPull, withPullLock, writePull } from '../../store/pulls';
import { readPlan } from '../../store/records';
import type { Repository } from '../../store/repository';
import { shellWord } from '../../text/escape';
import { head } from '../../text/excerpt';
import { runsBefore } from '../runs';
import { stallsOf } from '../stalls';
import { revive } from '../steer';
import { budgetOf, currentOf, type Member, runsFrom, withPull } from './line';
import { look } from './look';
import { preparePublication, publish, publishedOf } from './publish';
import { redactorFor } from './secrets';
import { openTarget } from './target';
import { landOnTheirs, reply, startProposal, withStartedRuns } from './work';

/** How long `run --pr` tries to open its request while the forge is away. */
const OPENING_LIMIT_MS = 60 * 60_000;
/** A problem that passes sooner is worth no notice. */
const LASTING_MS = 10 * 60_000;
const LOOK: PullNext = { kind: 'look' };

type Result = [Following, PullNext];

const withFollow = (pull: Following, change: Partial<Follow>): Following => ({
  ...pull,
  follow: { ...pull.follow, ...change },
});
const waiting = (pull: Following): Result => [pull, { kind: 'wait', ms: pauseOf(pull.follow, Date.now()) }];
const ending = (pull: Following, as: NonNullable<Follow['ended']>['as'], reason: string): Result => [
  withFollow(pull, { ended: { as, reason } }),
  { kind: 'end' },
];

/** A run that this workflow started may have lost its environment, or its command before Temporal had it. */
async function keepGoing({ run, status }: Member): Promise<void> {
  const lacksEnvironment = stallsOf(run, status).some(({ kind }) => kind === 'environment');
  if (run.record.cause !== undefined && (lacksEnvironment || status.updated_at === status.started_at))
    await revive(run);
}

const isPublished = ({ status }: Member, published: Published | undefined): published is Published =>
  published?.tip === status.tip && published.finished === (status.state === 'done');

/** For runs that have ended since the one that was pushed began, and whose work the request will not get by itself. */
function notesOnUnpushed(members: Member[], pushed: Member, landed: ReadonlySet<string>): string[] {
  return members.flatMap(({ run: { id, record }, status }) => {
    if (landed.has(id) || record.createdAt < pushed.run.record.createdAt || !hasEnded(status)) return [];
    return status.state === 'done'
      ? `${id} is not pushed, since it does not go on from ${pushed.run.id}.`
      : `${id} is ${status.state}, so nothing was pushed for it. \`execgraph run --from ${shellWord(id)}\` goes on with it.`;
  });
}

async function lookStep(
  repo: Repository,
  before: Following,
  current: Member,
  forge: () => Promise<Forge>,
): Promise<Result> {
  const { run, status } = current;
  const isOpen = !hasEnded(status);
  if (isOpen) await keepGoing(current);
  if (!before.published) {
    if (isOpen) return waiting(before);
    if (status.state === 'done') return [before, { kind: 'publish', run: run.id }];
    const advice = `\`execgraph pr --run ${shellWord(run.id)}\` opens a draft of what has landed.`;
    return ending(before, 'failed', `No pull request was opened, since ${run.id} is ${status.state}. ${advice}`);
  }
  const request = await (await forge()).readRequest(before.published.number);
  const published = { ...before.published, ...publishedOf(request) };
  const pull = { ...before, published };
  if (request.state !== 'open') {
    const left =
      isOpen || !isPublished(current, published)
        ? ` It lacks the work of ${run.id}${isOpen ? ', which goes on until you cancel it' : ''}.`
        : '';
    return ending(pull, request.state, `It is no longer followed, since it was ${request.state}.${left}`);
  }
  // A draft keeps up with its own run. A later run is published only once it is done.
  if ((!isOpen || run.id === pull.run) && (run.id !== pull.run || !isPublished(current, published)))
    return [pull, { kind: 'publish', run: run.id }];
  if (pull.follow.mode === 'open' && !isOpen) return ending(pull, 'opened', `Opened ${request.url}`);
  if (isOpen) return waiting(withFollow(pull, { notes: [] }));
  if (status.state !== 'done') {
    const advice = `\`execgraph run --from ${shellWord(run.id)}\` goes on with it.`;
    return waiting(withFollow(pull, { notes: [`CI and reviews wait, since the run is ${status.state}. ${advice}`] }));
  }
  const follow = await look(current, pull, published, await forge());
  const landed = new Set([run.id, ...runsBefore(run).map((one) => one.run.id)]);
  const members = runsFrom(repo, pull.line);
  const notes = notesOnUnpushed(members, current, landed);
  return [
    withFollow(pull, { ...follow, notes: [...follow.notes, ...notes] }),
    nextOf(follow, landed, budgetOf(members, pull).left, Date.now()),
  ];
}

async function publishStep(pull: Following, current: Member, forge: Forge): Promise<Result> {
  const publication = await preparePublication(current, pull, forge);
  // It was merged or closed just now. The next look says so, and opens no other.
  if (pull.published && !publication.request) return [pull, LOOK];
  if (publication.push.kind === 'land_on_theirs' && pull.published && current.status.state === 'done') {
    const run = await landOnTheirs(current, pull, pull.published);
    const status = run && runsFrom(run.repo, run.id)[0]?.status;
    if (!status || !hasEnded(status)) return [pull, LOOK];
    const note = `${status.run} is ${status.state}, so the new commits are not on top of the others' yet. \`execgraph run --from ${shellWord(status.run)}\` goes on with it.`;
    return waiting(withFollow(pull, { notes: [note] }));
  }
  return [{ ...(await publish(publication, pull, forge)), follow: { ...pull.follow, changedAt: Date.now() } }, LOOK];
}

async function takeStep(repo: Repository, pull: Following, current: Member, step: PullStep): Promise<Result> {
  const { line, follow, published } = pull;
  let opened: Promise<Forge> | undefined;
  const forge = (): Promise<Forge> =>
    (opened ??= openTarget(repo, pull, (pid) => noteRequest(repo, line, pid)).then((target) => target.forge));
  if (step.kind === 'decide') return [withFollow(pull, afterSignal(follow, step.signal, Date.now())), LOOK];
  if (step.kind === 'look') return lookStep(repo, pull, current, forge);
  if (step.kind === 'publish')
    return step.run === current.run.id ? publishStep(pull, current, await forge()) : [pull, LOOK];

  const proposal = follow.proposals.find(({ number }) => number === step.proposal);
  if (!proposal || !published) return [pull, LOOK];
  const { number, progress } = proposal;
  const changed = (after: Follow): Result => [withFollow(pull, { ...after, changedAt: Date.now() }), LOOK];
  if (step.kind === 'reply') {
    const origin = progress.kind === 'started' ? runsFrom(repo, progress.run)[0] : undefined;
    if (!origin) return [pull, LOOK];
    const unposted = await reply(current, origin, proposal, published.number, await forge());
    return changed(withProgress(follow, number, { kind: 'answered', run: origin.run.id, unposted }));
  }
  if (progress.kind !== 'open' && progress.kind !== 'approved') return [pull, LOOK];
  const run = await startProposal(current, pull, published, proposal);
  return run ? [withStartedRuns(repo, pull), LOOK] : changed(withProgress(follow, number, { kind: 'rejected' }));
}

function afterProblem(pull: Following, { run }: Member, error: unknown): Result {
  const now = Date.now();
  const cause = isForgeError(error) ? error.problem : undefined;
  const reason = head(redactorFor(run)(messageOf(error)), 2000);
  const since = pull.follow.problem?.since ?? now;
  const mayPass = (cause?.kind === 'rate_limit' || cause?.kind === 'unavailable') && now - since < OPENING_LIMIT_MS;
  if (!pull.published && !mayPass) return ending(pull, 'failed', `No pull request was opened. ${reason}`);
  const until = cause?.kind === 'rate_limit' ? cause.until : undefined;
  return waiting(withFollow(pull, { problem: { reason: `${reason} It is tried again.`, since, until } }));
}

/** As jobs, notices are sent once, even if this is killed before it has recorded them. */
async function notify(pull: Following, { run, status }: Member): Promise<string[]> {
  const { workflowId, ended, problem, notified } = pull.follow;
  const shown = withPull(run, status);
  const notices = [
    ...shown.gates.flatMap(({ id, kind }) => (kind === 'proposal' ? { event: 'gate' as const, about: id } : [])),
    ...(problem && Date.now() - problem.since > LASTING_MS
      ? [{ event: 'wait' as const, about: `problem ${problem.since}` }]
      : []),
    ...(ended ? [{ event: 'pull_request' as const, about: workflowId }] : []),
  ].filter(({ about }) => !notified.includes(about));
  if (notices.length === 0) return [];
  const { graph } = await readPlan(run, status.plan);
  for (const notice of notices)
    await sendNotice({ run, command: graph.notify, owner: workflowId }, notice, shown).catch(() => {});
  return notices.map(({ about }) => about);
}

export const runPullStep = (repo: Repository, line: string, workflowId: string, step: PullStep): Promise<PullNext> =>
  withPullLock(repo, line, async () => {
    const stored = readPull(repo, line);
    if (!isFollowing(stored) || stored.follow.workflowId !== workflowId) return { kind: 'end' };
    const before = withStartedRuns(repo, stored);
    const current = currentOf(runsFrom(repo, before.run), before);
    if (!current) {
      await writePull(repo, ending(before, 'failed', `The run ${before.run} is gone.`)[0]);
      return { kind: 'end' };
    }
    if (step.kind !== 'decide' && (before.follow.problem?.until ?? 0) > Date.now()) return waiting(before)[1];
    const [pull, next] = await takeStep(repo, before, current, step).then(
      // A look that only finds the failed step due again has not ended the problem.
      ([after, due]): Result => [
        step.kind === 'decide' || (step.kind === 'look' && due.kind !== 'wait')
          ? after
          : withFollow(after, { problem: undefined }),
        due,
      ],
      (error: unknown) => afterProblem(before, current, error),
    );
    await writePull(repo, pull);
    const sent = await notify(pull, current);
    if (sent.length > 0) await writePull(repo, withFollow(pull, { notified: [...pull.follow.notified, ...sent] }));
    return next;
  });
