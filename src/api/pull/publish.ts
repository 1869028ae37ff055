// Pushing a run's checked tip, and opening or updating its pull request. Doing so twice changes nothing more.
import { badInput, failed } from '../../errors';
import type { Forge, RequestChanges } from '../../forges/forge';
import { commitsOnlyIn, mergeBase, pushBranch } from '../../git/pull-branch';
import { sha256 } from '../../os/hash';
import type { Tell } from '../../os/tell';
import { originIn } from '../../policy/plan';
import type { PullRequest } from '../../policy/pull/forge-facts';
import { markIn, withSection } from '../../policy/pull/description';
import type { Published, Pull } from '../../policy/pull/pull';
import { type BranchStanding, type Push, pushFor } from '../../policy/pull/pushing';
import { storeOf } from '../../store/records';
import { shellWord } from '../../text/escape';
import { plural, shortList } from '../../text/excerpt';
import { pullDescription, pullTitle } from '../../views/report/pull-request';
import { shortCommit } from '../../views/words';
import { readReport } from '../report';
import { fetchBase, findBase, findHead, pullRefs, standingOf } from './branches';
import { firstOfLine, identityOf, type Member, runsFrom } from './line';
import { redactorFor } from './secrets';

/** What publishing would do. Finding that out changes nothing on the forge. */
export interface Publication extends Required<RequestChanges> {
  member: Member;
  head: string;
  baseTip: string;
  /** The line's request, if it is open. */
  request?: PullRequest;
  /** The line's request, if it has been merged or closed with all of this run's work. */
  ended?: PullRequest;
  /** The tip that was last pushed. */
  pushed?: string;
  /** A description, with this run's section in it. */
  describe: (body: string) => string;
  standing: BranchStanding;
  push: Push;
}

async function findRequest(member: Member, pull: Pull, forge: Forge): ReturnType<typeof findHead> {
  const { published, wishes } = pull;
  if (!published) return findHead(member.run, pull, forge);
  const request = await forge.readRequest(published.number);
  if (request.state !== 'open')
    return findHead(member.run, { ...pull, wishes: { head: published.head, ...wishes } }, forge);
  if ((wishes.head ?? published.head) !== published.head)
    throw badInput(`${request.url} is open for ${published.head}. Close it first, to open one for ${wishes.head}.`);
  return { head: published.head, request };
}

export async function preparePublication(member: Member, pull: Pull, forge: Forge, tell?: Tell): Promise<Publication> {
  const { run, status } = member;
  const { wishes, published } = pull;
  const [tip, finished, refs] = [status.tip, status.state === 'done', pullRefs(run, pull)];
  if (tip === originIn(status))
    throw failed(`${run.id} has landed no commit${finished ? '' : ' yet'}, so there is nothing for a pull request.`);
  await storeOf(run).fetchCommits([tip]);
  const { head, request: found } = await findRequest(member, pull, forge);
  const mark = found && markIn(found.body);
  const last = published?.number === found?.number ? (published ?? mark) : mark;
  const request = found?.state === 'open' ? found : undefined;
  const base = wishes.base ?? found?.base ?? (await findBase(member, pull, forge));
  if (base === head) throw badInput(`A pull request can't merge ${head} into itself. Give --head or --base another.`);
  const baseTip = await fetchBase(run, pull, base);
  if (!(await mergeBase(refs, tip, baseTip)))
    throw failed(`${run.id} has no history in common with ${base} on ${pull.remote}. Give --remote or --base another.`);
  const [commits, unpushed, standing, report] = await Promise.all([
    commitsOnlyIn(refs, tip, [baseTip]),
    commitsOnlyIn(refs, originIn(status), [baseTip]),
    standingOf(member, pull, { head, baseTip, pushed: last?.tip }),
    readReport(run, status),
  ]);
  const ended = found && !request && (last?.tip === tip || commits.length === 0) ? found : undefined;
  if (commits.length === 0 && !found) throw failed(`${base} on ${pull.remote} has every commit of ${run.id} already.`);
  if (found?.state === 'merged' && !ended && commits.some(({ commit }) => commit === last?.tip))
    throw failed(
      `${found.url} was squashed or rebased into ${base}, so another request from ${run.id} would repeat its commits. ` +
        `To leave them out, first: git fetch ${shellWord(pull.remote)} && execgraph sync --run ${shellWord(run.id)} --onto ${shellWord(`${pull.remote}/${base}`)}`,
    );
  if (unpushed.length > 0 && !ended)
    tell?.(
      `Warning: the run started from ${plural(unpushed.length, 'commit')} that ${base} on ${pull.remote} lacks, so the request has those too: ${shortList(unpushed.map(({ commit }) => shortCommit(commit)))}.`,
    );
  const redact = redactorFor(run);
  const section = redact(pullDescription(report, commits));
  const own = { identity: identityOf(firstOfLine(run)), tip, finished };
  const describe = (body: string): string => withSection(body, section, own, sha256);
  // A draft that was one only because the run was unfinished becomes ready with it.
  const staysDraft = request && request.draft && (last?.finished !== false || !finished || published?.staysDraft);
  const push = pushFor(standing, { isDone: finished, wasDone: Boolean(request && last?.finished) });
  // The title stays, so an unfinished run takes it from its outcome, not from the commits so far.
  const titleCommits = finished || !report.outcome?.trim() ? commits : [];
  return {
    ...{ member, head, base, baseTip, request, ended, standing, pushed: last?.tip, push },
    title: wishes.title?.trim() ?? request?.title ?? redact(pullTitle(report, titleCommits)),
    describe,
    body: describe(request?.body ?? ''),
    draft: Boolean(wishes.draft) || (request ? Boolean(staysDraft) : !finished),
  };
}

/** Why the tip can't be pushed as it is. */
export function refusalOf(publication: Publication, pull: Pull): string | undefined {
  const {
    push,
    standing,
    head,
    request,
    member: { run, status },
  } = publication;
  const words = [
    'git',
    'push',
    `--force-with-lease=${head}:${standing.remoteTip}`,
    pull.remote,
    `${status.tip}:refs/heads/${head}`,
  ];
  const force = words.map(shellWord).join(' ');
  const isLater = runsFrom(run.repo, pull.run).some((one) => one.run.id === run.id);
  if (request && pull.published && !isLater && standing.remoteTip !== status.tip)
    return `The pull request has the work of ${pull.run}, which ${run.id} does not go on from, so nothing was pushed. Give --run ${shellWord(pull.run)} to this and to \`followup\`. Or, to replace that work, first: ${force}`;
  const commits = `${plural(standing.foreign.length, 'commit')} (${shortList(standing.foreign.map(shortCommit), 5)})`;
  switch (push.kind) {
    case 'nothing':
    case 'push':
      return undefined;
    case 'land_on_theirs':
      return `Someone else has pushed ${commits} to ${head}, so nothing was pushed. \`execgraph pr --follow --run ${shellWord(run.id)}\` checks that work, lands the new commits on it, and pushes them.`;
    case 'would_overwrite':
      return `${head} has ${commits} that no run made and ${run.id} lacks, so nothing was pushed. To keep that work, use \`execgraph followup\` on the run that was last pushed, in place of \`sync\` or \`redo\`. To drop it: ${force}`;
    case 'would_drop_finished':
      return `${run.id} is ${status.state}, and would replace the finished work on ${head} with what it has landed so far, so nothing was pushed. Give this again once it is done. Or, to replace that work now, first: ${force}`;
    case 'would_restore':
      return `Someone has taken commits off ${head}, which a push would bring back, so nothing was pushed. \`execgraph redo\` reworks such a commit. To bring them back: ${force}`;
  }
}

export const publishedOf = ({
  number,
  url,
  state,
  draft,
  base,
}: PullRequest): Omit<Published, 'head' | 'tip' | 'finished'> => ({
  ...{ number, url, state, draft, base },
});

function changesTo(request: PullRequest, publication: Publication): RequestChanges {
  const keys = ['title', 'base', 'draft'] as const;
  return Object.fromEntries(
    keys.filter((key) => publication[key] !== request[key]).map((key) => [key, publication[key]]),
  );
}

/** Returns the record, for the caller to store. */
export async function publish(publication: Publication, pull: Pull, forge: Forge): Promise<Pull> {
  const { member, head, request, ended, standing, push, title, body, base, draft } = publication;
  const { run, status } = member;
  const recorded = (now: PullRequest): Pull => ({
    ...pull,
    run: run.id,
    wishes: {},
    published: {
      ...publishedOf(now),
      head,
      tip: status.tip,
      finished: status.state === 'done',
      staysDraft: pull.wishes.draft ?? pull.published?.staysDraft,
    },
    // Why an earlier request was left, or none was opened, is not true of this one.
    ...(pull.follow?.ended &&
      now.state === 'open' &&
      (pull.published?.state !== 'open' || pull.published.number !== now.number) && {
        follow: { ...pull.follow, ended: { as: 'opened', reason: `Opened ${now.url}` } },
      }),
  });
  if (ended) return recorded(ended);
  const refusal = refusalOf(publication, pull);
  if (refusal) throw failed(refusal);
  if (push.kind === 'push' && !(await pushBranch(pullRefs(run, pull), head, standing.remoteTip ?? '', status.tip)))
    throw failed(`${head} on ${pull.remote} changed just now, so nothing was pushed. Try again.`);
  if (!request) return recorded(await forge.createRequest(head, { title, body, base, draft }));
  // People may have edited, merged or closed it during the fetches and the push.
  const now = await forge.readRequest(request.number);
  if (now.state !== 'open')
    throw failed(
      `${now.url} was ${now.state} meanwhile, and may lack the work of ${run.id}. If so, \`execgraph pr\` now opens another.`,
    );
  const described = publication.describe(now.body);
  const changes = { ...changesTo(request, publication), ...(described !== now.body && { body: described }) };
  return recorded(Object.keys(changes).length > 0 ? await forge.updateRequest(now, changes) : now);
}
