// Pushing a run's checked tip, and opening or updating its pull request. Doing so twice changes nothing more.
import { badInput, failed } from '../../errors';
import type { Forge, RequestChanges } from '../../forges/forge';
import { commitsOnlyIn, mergeBase, pushBranch } from '../../git/pull-branch';
import { sha256 } from '../../os/hash';
import type { Tell } from '../../os/tell';
import type { PullRequest } from '../../policy/pull/forge-facts';
import { markIn, withSection } from '../../policy/pull/marks';
import type { Published, Pull } from '../../policy/pull/pull';
import { type BranchStanding, type Push, pushFor } from '../../policy/pull/pushing';
import { storeOf } from '../../store/records';
import { shellWord } from '../../text/escape';
import { plural, shortList } from '../../text/excerpt';
import { pullDescription, pullTitle } from '../../views/report/pull-request';
import { shortCommit } from '../../views/words';
import { readReport } from '../report';
import { fetchBase, findBase, findHead, pullRefs, standingOf } from './branches';
import { firstOfLine, identityOf, type Member } from './line';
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
  if (tip === (status.origin ?? status.base))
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
    commitsOnlyIn(refs, status.origin ?? status.base, [baseTip]),
    standingOf(member, pull, { head, baseTip, pushed: last?.tip }),
    readReport(run, status),
  ]);
  const ended = found && !request && (last?.tip === tip || commits.length === 0) ? found : undefined;
  if (commits.length === 0 && !found) throw failed(`${base} on ${pull.remote} has every commit of ${run.id} already.`);
  if (unpushed.length > 0 && !ended)
    tell?.(
      `Warning: the run started from ${plural(unpushed.length, 'commit')} that ${base} on ${pull.remote} lacks, so the request has those too: ${shortList(unpushed.map(({ commit }) => shortCommit(commit)))}.`,
    );
  const redact = redactorFor(run);
  const section = redact(pullDescription(report, commits));
  // A draft that was one only because the run was unfinished becomes ready with it.
  const staysDraft = request && request.draft && (last?.finished !== false || !finished || published?.staysDraft);
  return {
    ...{ member, head, base, baseTip, request, ended, standing, pushed: last?.tip, push: pushFor(standing) },
    title: wishes.title?.trim() ?? request?.title ?? redact(pullTitle(report, commits)),
    body: withSection(request?.body ?? '', section, { identity: identityOf(firstOfLine(run)), tip, finished }, sha256),
    draft: Boolean(wishes.draft) || (request ? Boolean(staysDraft) : !finished),
  };
}

/** Why the tip can't be pushed as it is. */
export function refusalOf({ push, standing, head, member }: Publication, { remote }: Pull): string | undefined {
  const theirs = `Someone else has pushed ${plural(standing.foreign.length, 'commit')} to ${head} (${shortList(standing.foreign.map(shortCommit), 5)})`;
  if (push.kind === 'land_on_theirs')
    return `${theirs}, so nothing was pushed. \`execgraph pr --follow --run ${shellWord(member.run.id)}\` checks that work, lands the new commits on it, and pushes them.`;
  if (push.kind !== 'would_overwrite') return undefined;
  const force = `git push --force-with-lease=${head}:${standing.remoteTip} ${remote} ${member.status.tip}:refs/heads/${head}`;
  return `${theirs}, and ${member.run.id} lacks that work, so nothing was pushed. To keep it, use \`execgraph followup\` on the run that was last pushed, in place of \`sync\` or \`redo\`. To drop it: ${force.split(' ').map(shellWord).join(' ')}`;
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
  const keys = ['title', 'body', 'base', 'draft'] as const;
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
  });
  if (ended) return recorded(ended);
  const refusal = refusalOf(publication, pull);
  if (refusal) throw failed(refusal);
  if (push.kind === 'push' && !(await pushBranch(pullRefs(run, pull), head, standing.remoteTip ?? '', status.tip)))
    throw failed(`${head} on ${pull.remote} changed just now, so nothing was pushed. Try again.`);
  if (!request) return recorded(await forge.createRequest(head, { title, body, base, draft }));
  const changes = changesTo(request, publication);
  return recorded(Object.keys(changes).length > 0 ? await forge.updateRequest(request, changes) : request);
}
