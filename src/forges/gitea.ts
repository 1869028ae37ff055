// Gitea.
import { z } from 'zod';
import type { CiJob, PullRequest } from '../policy/pull/forge-facts';
import { ownerAndName } from './address';
import { changedTitle, type DraftMark, isEmpty, latestOfEach, markedTitle, openOrNewest } from './choose';
import type { Adapter, Context } from './client';
import type { Forge } from './forge';
import { giteaReviews } from './gitea-reviews';
import { route, unless } from './rest';
import { TEA, teaHasLogin, throughTea } from './tea';

const text = z.string().nullish();
// Once a branch is deleted, only the label has its name.
const Side = z.object({ label: z.string(), repo_id: z.number() });
const Pull = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  merged: z.boolean(),
  title: z.string(),
  body: text,
  draft: z.boolean().optional(),
  head: Side,
  base: Side,
});
const Status = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: text,
  target_url: text,
});
const InActions = z.object({ id: z.number(), html_url: z.string() });
type Pull = z.infer<typeof Pull>;

const DRAFT: DraftMark = { written: 'WIP: ', read: /^((wip:|\[wip\])\s*)+/i };
/** Requests can't be listed by their branch, and a repository may have thousands of closed ones. */
const CLOSED_SEARCHED = 200;
const STATES: Record<string, CiJob['state']> = {
  pending: 'pending',
  success: 'passed',
  failure: 'failed',
  error: 'failed',
};
const ACTIONS_JOB = /(\/actions\/runs\/\d+)\/jobs\/\d+$/;

const requestOf = (pull: Pull): PullRequest => ({
  number: pull.number,
  url: pull.html_url,
  state: pull.merged ? 'merged' : pull.state === 'open' ? 'open' : 'closed',
  title: pull.title.replace(DRAFT.read, ''),
  body: pull.body ?? '',
  draft: pull.draft ?? DRAFT.read.test(pull.title),
  base: pull.base.label,
});

const jobOf = (commit: string, { id, context, status, description, target_url }: z.infer<typeof Status>): CiJob => ({
  // The statuses of each commit are numbered from 1.
  id: `${commit.slice(0, 12)}-${id}`,
  name: context,
  // Actions reports a cancelled job as a failure.
  state: description === 'Has been cancelled' ? 'other' : (STATES[status] ?? 'other'),
  ...(description && { description }),
  ...(target_url && { url: target_url }),
});

function open(context: Context): Forge {
  const { rest, takesJson } = throughTea(context);
  const [owner, name] = ownerAndName(context.address);
  const repo = route`repos/${owner}/${name}`;
  const readRequest = async (number: number): Promise<PullRequest> =>
    requestOf(await rest.get(`${repo}/pulls/${number}`, Pull));

  async function idAt(path: string, field: string, page: string): Promise<number | undefined> {
    const listed = await unless(['not_found', 'forbidden'], rest.list(path, InActions, { field }));
    return listed?.find(({ html_url }) => html_url.endsWith(page))?.id;
  }

  return {
    user: async () => (await rest.get('user', z.object({ login: z.string() }))).login,
    repository: async () => ({
      defaultBranch: (await rest.get(repo, z.object({ default_branch: z.string() }))).default_branch,
    }),
    async canWrite(user) {
      const asking = rest.get(repo + route`/collaborators/${user}/permission`, z.object({ permission: z.string() }));
      // Only the repository's admins may ask about others. For anyone else, only its owner is known to write.
      const found = await unless(['not_found', 'forbidden'], asking);
      return found
        ? ['write', 'admin', 'owner'].includes(found.permission)
        : user.toLowerCase() === owner.toLowerCase();
    },

    async findRequest(head) {
      const isOurs = (pull: Pull): boolean => pull.head.label === head && pull.head.repo_id === pull.base.repo_id;
      let pulls = await rest.list(`${repo}/pulls?state=open`, Pull, { enough: (all) => all.some(isOurs) });
      if (!pulls.some(isOurs)) {
        const enough = (all: Pull[]): boolean => all.some(isOurs) || all.length >= CLOSED_SEARCHED;
        pulls = await rest.list(`${repo}/pulls?state=closed`, Pull, { enough });
      }
      return openOrNewest(pulls.filter(isOurs).map(requestOf));
    },
    readRequest,
    async createRequest(head, { title, body, base, draft }) {
      const fields = { head, base, title: markedTitle(DRAFT, title, draft), body };
      return requestOf(await rest.write('POST', `${repo}/pulls`, fields, Pull));
    },
    async updateRequest(request, changes) {
      const fields = { title: changedTitle(DRAFT, request, changes), body: changes.body, base: changes.base };
      if (isEmpty(fields)) return readRequest(request.number);
      // An empty title changes nothing, which suits the first field.
      const path = `${repo}/pulls/${request.number}`;
      return requestOf(await rest.write('PATCH', path, { ...fields, title: fields.title ?? '' }, Pull));
    },

    async jobs(commit) {
      const statuses = await rest.list(repo + route`/commits/${commit}/statuses?sort=leastindex`, Status);
      return latestOfEach(statuses, ({ context }) => context).map((status) => jobOf(commit, status));
    },
    async logOf({ url = '' }, commit) {
      // A status links to the job's page, whose numbers are not the ids that the API wants.
      const [jobPage, runPage] = ACTIONS_JOB.exec(url) ?? [];
      if (!jobPage || !runPage) return undefined;
      const run = await idAt(repo + route`/actions/runs?head_sha=${commit}`, 'workflow_runs', runPage);
      const job = run && (await idAt(`${repo}/actions/runs/${run}/jobs`, 'jobs', jobPage));
      return job ? rest.log(`${repo}/actions/jobs/${job}/logs`) : undefined;
    },

    ...giteaReviews(rest, repo, takesJson),
  };
}

export const gitea: Adapter = { program: TEA, hasLogin: teaHasLogin, open };
