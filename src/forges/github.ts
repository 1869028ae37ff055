// GitHub and GitHub Enterprise.
import { z } from 'zod';
import type { CiJob, Comment, LineComment, PullRequest, Review } from '../policy/pull/forge-facts';
import { paragraphs } from '../text/excerpt';
import { ownerAndName } from './address';
import { isEmpty, latestOfEach, oldestFirst, openOrNewest } from './choose';
import type { Adapter, Context } from './client';
import type { Forge } from './forge';
import { GH, ghHasLogin, throughGh } from './gh';
import { route, unless } from './rest';

const text = z.string().nullish();
const User = z.object({ login: z.string() });
const Side = z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullish() });
const Pull = z.object({
  number: z.number(),
  node_id: z.string(),
  html_url: z.string(),
  state: z.string(),
  merged_at: text,
  title: z.string(),
  body: text,
  draft: z.boolean().default(false),
  head: Side,
  base: Side,
});
const Said = z.object({ id: z.number(), user: User.nullish(), body: text });
const Submitted = Said.extend({ state: z.string() });
const OnLine = Said.extend({
  node_id: z.string(),
  pull_request_review_id: z.number().nullish(),
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  side: z.string().nullish(),
  diff_hunk: text,
});
const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: text,
  html_url: text,
  app: z.object({ slug: text }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
  output: z.object({ title: text, summary: text, text }),
});
const Status = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: text,
  target_url: text,
});
const Threads = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: text }),
  nodes: z
    .object({ isResolved: z.boolean(), comments: z.object({ nodes: z.object({ id: z.string() }).array() }) })
    .array(),
});
const ThreadsPage = z.object({ repository: z.object({ pullRequest: z.object({ reviewThreads: Threads }) }) });

const THREADS = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor } nodes { isResolved comments(first: 1) { nodes { id } } } } } } }`;

const VERDICTS: Record<string, Review['verdict']> = {
  CHANGES_REQUESTED: 'changes_requested',
  COMMENTED: 'commented',
  APPROVED: 'approved',
};
const STATES: Record<string, CiJob['state']> = {
  pending: 'pending',
  success: 'passed',
  failure: 'failed',
  error: 'failed',
  timed_out: 'failed',
  startup_failure: 'failed',
};

const requestOf = (pull: z.infer<typeof Pull>): PullRequest => ({
  number: pull.number,
  url: pull.html_url,
  state: pull.merged_at ? 'merged' : pull.state === 'open' ? 'open' : 'closed',
  title: pull.title,
  body: pull.body ?? '',
  draft: pull.draft,
  base: pull.base.ref,
});

const commentOf = ({ id, user, body }: z.infer<typeof Said>): Comment => ({
  id: String(id),
  author: user?.login ?? 'ghost',
  body: body ?? '',
});

const jobOf = (id: string, name: string, state: string, about?: string | null, url?: string | null): CiJob => ({
  id,
  name,
  state: STATES[state] ?? 'other',
  ...(about && { description: about }),
  ...(url && { url }),
});

function open(context: Context): Forge {
  const { rest, graphql } = throughGh(context);
  const [owner, name] = ownerAndName(context.address);
  const repo = route`repos/${owner}/${name}`;

  /** The first comment of each resolved thread. Only GraphQL knows of them. */
  async function resolvedThreads(number: number, after?: string): Promise<string[]> {
    const page = await graphql(THREADS, { owner, name, number, after }, ThreadsPage);
    const { nodes, pageInfo } = page.repository.pullRequest.reviewThreads;
    const ids = nodes.flatMap(({ isResolved, comments }) => (isResolved ? comments.nodes.map(({ id }) => id) : []));
    const next = pageInfo.hasNextPage && pageInfo.endCursor;
    return next ? [...ids, ...(await resolvedThreads(number, next))] : ids;
  }

  return {
    async user() {
      // The token of an app, as in Actions, may not read `user`.
      const user = await unless(['forbidden'], rest.get('user', User));
      return (user ?? (await graphql('query { viewer { login } }', {}, z.object({ viewer: User }))).viewer).login;
    },
    repository: async () => ({
      defaultBranch: (await rest.get(repo, z.object({ default_branch: z.string() }))).default_branch,
    }),
    async canWrite(user) {
      const path = repo + route`/collaborators/${user}/permission`;
      const found = await unless(['not_found'], rest.get(path, z.object({ permission: z.string() })));
      return found?.permission === 'write' || found?.permission === 'admin';
    },

    async findRequest(head) {
      const pulls = await rest.list(repo + route`/pulls?state=all&head=${`${owner}:${head}`}`, Pull);
      const ours = pulls.filter((pull) => pull.head.ref === head && pull.head.repo?.id === pull.base.repo?.id);
      return openOrNewest(ours.map(requestOf));
    },
    readRequest: async (number) => requestOf(await rest.get(`${repo}/pulls/${number}`, Pull)),
    createRequest: async (head, { title, body, base, draft }) =>
      requestOf(await rest.write('POST', `${repo}/pulls`, { head, base, title, body, draft }, Pull)),
    async updateRequest({ number }, { title, body, base, draft }) {
      const [path, fields] = [`${repo}/pulls/${number}`, { title, body, base }];
      const pull = await (isEmpty(fields) ? rest.get(path, Pull) : rest.write('PATCH', path, fields, Pull));
      if (draft === undefined || draft === pull.draft) return requestOf(pull);
      const change = draft ? 'convertPullRequestToDraft' : 'markPullRequestReadyForReview';
      const mutation = `mutation($id: ID!) { ${change}(input: { pullRequestId: $id }) { clientMutationId } }`;
      await graphql(mutation, { id: pull.node_id }, z.object({}));
      return requestOf({ ...pull, draft });
    },

    async jobs(commit) {
      const path = repo + route`/commits/${commit}`;
      const runs = await rest.list(`${path}/check-runs?filter=latest`, CheckRun, { field: 'check_runs' });
      const statuses = await rest.list(`${path}/status`, Status, { field: 'statuses' });
      // Two workflows may each have a job of one name. The one that passed must not hide the other.
      const ofRuns = latestOfEach(runs, (run) => `${run.check_suite?.id} ${run.name}`).map((run) => {
        const kind = run.app?.slug === 'github-actions' ? 'job' : 'check';
        return jobOf(`${kind}-${run.id}`, run.name, run.conclusion ?? 'pending', run.output.title, run.html_url);
      });
      const ofStatuses = latestOfEach(statuses, (status) => status.context).map((status) =>
        jobOf(`status-${status.id}`, status.context, status.state, status.description, status.target_url),
      );
      const all = [...ofRuns, ...ofStatuses];
      const failedLast = [...all, ...all.filter(({ state }) => state === 'failed')];
      return [...new Map(failedLast.map((job) => [job.name, job])).values()];
    },
    async logOf(job) {
      const [kind, id = ''] = job.id.split('-');
      if (kind === 'status') return undefined;
      const log = kind === 'job' ? await rest.log(repo + route`/actions/jobs/${id}/logs`) : undefined;
      // After the last error, the runner only tidies up.
      if (log) return /^[^]*##\[error\].*/.exec(log)?.[0] ?? log;
      const { output } = (await unless(['not_found'], rest.get(repo + route`/check-runs/${id}`, CheckRun))) ?? {};
      return paragraphs(output?.summary ?? '', output?.text ?? '') || undefined;
    },

    async reviews(number) {
      const reviews = await rest.list(`${repo}/pulls/${number}/reviews`, Submitted);
      const all = reviews.length > 0 ? oldestFirst(await rest.list(`${repo}/pulls/${number}/comments`, OnLine)) : [];
      const resolved = all.length > 0 ? await resolvedThreads(number) : [];
      const lineCommentOf = (comment: z.infer<typeof OnLine>): LineComment => {
        const thread = comment.in_reply_to_id ?? comment.id;
        const first = all.find(({ id }) => id === thread) ?? comment;
        // A comment on a line that has since changed has only its first place.
        const line = comment.line ?? comment.original_line;
        const place = {
          thread: String(thread),
          path: comment.path,
          ...(line && { line }),
          ...(line && comment.side === 'LEFT' && { isRemoved: true as const }),
          ...(comment.diff_hunk && { hunk: comment.diff_hunk }),
        };
        return { ...commentOf(comment), ...place, resolved: resolved.includes(first.node_id) };
      };
      return reviews.flatMap((review) => {
        const verdict = VERDICTS[review.state];
        const comments = all.filter((comment) => comment.pull_request_review_id === review.id).map(lineCommentOf);
        return verdict ? [{ ...commentOf(review), verdict, comments }] : [];
      });
    },
    async reply(number, { thread }, body) {
      await rest.write('POST', repo + route`/pulls/${number}/comments/${thread}/replies`, { body }, Said);
    },
    comments: async (number) => (await rest.list(`${repo}/issues/${number}/comments`, Said)).map(commentOf),
    async comment(number, body) {
      await rest.write('POST', `${repo}/issues/${number}/comments`, { body }, Said);
    },
  };
}

export const github: Adapter = { program: GH, hasLogin: ghHasLogin, open };
