// GitLab, where a pull request is a merge request.
import { z } from 'zod';
import type { CiJob, Comment, LineComment, PullRequest, Review } from '../policy/pull/forge-facts';
import { paragraphs } from '../text/excerpt';
import { changedTitle, type DraftMark, isEmpty, latestOfEach, markedTitle, oldestFirst, openOrNewest } from './choose';
import type { Adapter, Context } from './client';
import type { Forge } from './forge';
import { GLAB, glabHasLogin, throughGlab } from './glab';
import { asWritten, inert } from './quick-actions';
import { route, unless } from './rest';

const text = z.string().nullish();
const line = z.number().nullish();
const User = z.object({ id: z.number(), username: z.string() });
const MergeRequest = z.object({
  iid: z.number(),
  web_url: z.string(),
  state: z.string(),
  title: z.string(),
  description: text,
  draft: z.boolean(),
  target_branch: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
});
const WithPipeline = z.object({ head_pipeline: z.object({ sha: z.string(), ref: text }).nullish() });
const Commit = z.object({ parent_ids: z.string().array() });
const Status = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  allow_failure: z.boolean().nullish(),
  description: text,
  target_url: text,
});
const Note = z.object({
  id: z.number(),
  author: User,
  body: z.string(),
  system: z.boolean(),
  resolved: z.boolean().nullish(),
  position: z.object({ new_path: text, old_path: text, new_line: line, old_line: line }).nullish(),
});
const Discussion = z.object({ id: z.string(), individual_note: z.boolean(), notes: Note.array() });
const Reviewer = z.object({ user: User, state: z.string() });
/** For a note of one emoji, GitLab may answer with a reaction instead. */
const Posted = z.object({});
type Note = z.infer<typeof Note>;
type Discussion = z.infer<typeof Discussion>;

const DRAFT: DraftMark = { written: 'Draft: ', read: /^(\s*(draft:|\[draft\]|\(draft\))\s*)+/i };
const DEVELOPER = 30;
const PENDING = /^(created|waiting_for_\w+|preparing|pending|running|scheduled)$/;
const VERDICTS: Record<string, Review['verdict']> = { requested_changes: 'changes_requested', approved: 'approved' };
/** What GitLab itself notes when a review is submitted with a verdict. */
const VERDICT_NOTES = new Map<string, Review['verdict']>([
  ['requested changes', 'changes_requested'],
  ['approved this merge request', 'approved'],
]);
const REMOVAL_NOTE = /removed review request for (.*)/;

const requestOf = (request: z.infer<typeof MergeRequest>): PullRequest => ({
  number: request.iid,
  url: request.web_url,
  // It is `locked` while it is being merged.
  state: request.state === 'merged' || request.state === 'closed' ? request.state : 'open',
  title: request.title.replace(DRAFT.read, ''),
  body: asWritten(request.description ?? ''),
  draft: request.draft,
  base: request.target_branch,
});

function jobOf({ id, name, status, allow_failure, description, target_url }: z.infer<typeof Status>): CiJob {
  const ended = status === 'success' ? 'passed' : status === 'failed' && !allow_failure ? 'failed' : 'other';
  const state = PENDING.test(status) ? 'pending' : ended;
  return { id: String(id), name, state, ...(description && { description }), ...(target_url && { url: target_url }) };
}

const commentOf = ({ id, author, body }: Note): Comment => ({
  id: String(id),
  author: author.username,
  body: asWritten(body),
});

function commentsIn({ id, notes }: Discussion): LineComment[] {
  const { position, resolved } = notes[0] ?? {};
  const [path, line] = [position?.new_path ?? position?.old_path, position?.new_line ?? position?.old_line];
  const place = {
    thread: id,
    ...(path && { path }),
    ...(line && { line }),
    ...(line && !position?.new_line && { isRemoved: true as const }),
    resolved: resolved ?? false,
  };
  return notes.filter(({ system }) => !system).map((note) => ({ ...commentOf(note), ...place }));
}

/** A verdict does not always make its author a reviewer, as where a request can have only one. Removing a reviewer ends it. */
function notedVerdicts(notes: Note[]): Map<string, Review['verdict'] | undefined> {
  const verdicts = new Map<string, Review['verdict'] | undefined>();
  for (const { author, body } of notes.filter(({ system }) => system)) {
    if (VERDICT_NOTES.has(body)) verdicts.set(author.username, VERDICT_NOTES.get(body));
    if (body === 'unapproved this merge request') verdicts.delete(author.username);
    for (const name of REMOVAL_NOTE.exec(body)?.[1]?.match(/(?<=@)[^\s,]+/g) ?? []) verdicts.delete(name);
  }
  return verdicts;
}

/** One for each author. A summary is a plain note, so the body is those that led up to the author's last verdict. */
function reviewsOf(discussions: Discussion[], reviewers: z.infer<typeof Reviewer>[]): Review[] {
  const plain = oldestFirst(discussions.flatMap(({ individual_note, notes }) => (individual_note ? notes : [])));
  const inThreads = discussions.flatMap((discussion) => (discussion.individual_note ? [] : commentsIn(discussion)));
  inThreads.sort((a, b) => Number(a.id) - Number(b.id));
  const verdicts = notedVerdicts(plain);
  for (const { user, state } of reviewers) verdicts.set(user.username, VERDICTS[state]);
  const authors = [
    ...inThreads.map(({ author }) => author),
    ...[...verdicts.keys()].filter((name) => verdicts.get(name)),
  ];

  const reviews = [...new Set(authors)].map((author) => {
    const own = plain.filter((note) => note.author.username === author);
    const given = own.filter((note) => note.system && VERDICT_NOTES.has(note.body)).map(({ id }) => id);
    const [last = 0, before = 0] = given.reverse();
    const summary = own.filter(({ id, system }) => !system && id > before && id < last);
    const comments = inThreads.filter((comment) => comment.author === author);
    const body = paragraphs(...summary.map((note) => asWritten(note.body)));
    const review = { id: `${author}-${last}`, author, body, verdict: verdicts.get(author) ?? 'commented', comments };
    return { review, since: Number(comments[0]?.id ?? last) };
  });
  return reviews.sort((a, b) => a.since - b.since).map(({ review }) => review);
}

async function open(context: Context): Promise<Forge> {
  const { rest, project: path } = await throughGlab(context);
  const project = route`projects/${path}`;
  const requests = `${project}/merge_requests`;
  const readRequest = async (number: number): Promise<PullRequest> =>
    requestOf(await rest.get(`${requests}/${number}`, MergeRequest));
  // The jobs of GitLab's own pipelines are among the statuses, under their own ids.
  // GitLab's manual says that `ref` defaults to the default branch, but its code then lists those of every ref.
  const statusesOf = (commit: string): Promise<z.infer<typeof Status>[]> =>
    rest.list(project + route`/repository/commits/${commit}/statuses`, Status);

  /** A pipeline on merged results runs on a commit that GitLab makes, whose second parent is the request's tip. */
  async function mergedResultOf(commit: string, number: number): Promise<string | undefined> {
    const { head_pipeline: pipeline } = await rest.get(`${requests}/${number}`, WithPipeline);
    if (pipeline?.ref !== `refs/merge-requests/${number}/merge`) return undefined;
    const merge = await unless(['not_found'], rest.get(project + route`/repository/commits/${pipeline.sha}`, Commit));
    return merge?.parent_ids[1] === commit ? pipeline.sha : undefined;
  }

  return {
    user: async () => (await rest.get('user', User)).username,
    repository: async () => ({
      defaultBranch: (await rest.get(project, z.object({ default_branch: text }))).default_branch ?? 'main',
    }),
    async canWrite(name) {
      const [user] = await rest.get(route`users?username=${name}`, User.array());
      if (!user) return false;
      const Member = z.object({ access_level: z.number() });
      const member = await unless(['not_found'], rest.get(`${project}/members/all/${user.id}`, Member));
      return member !== undefined && member.access_level >= DEVELOPER;
    },

    async findRequest(head) {
      const found = await rest.list(requests + route`?state=all&source_branch=${head}`, MergeRequest);
      return openOrNewest(found.filter((one) => one.source_project_id === one.target_project_id).map(requestOf));
    },
    readRequest,
    async createRequest(head, { title, body, base, draft }) {
      const fields = { title: markedTitle(DRAFT, title, draft), description: inert(body), target_branch: base };
      return requestOf(await rest.write('POST', requests, { source_branch: head, ...fields }, MergeRequest));
    },
    async updateRequest(request, changes) {
      const title = changedTitle(DRAFT, request, changes);
      const fields = { title, description: changes.body && inert(changes.body), target_branch: changes.base };
      if (isEmpty(fields)) return readRequest(request.number);
      return requestOf(await rest.write('PUT', `${requests}/${request.number}`, fields, MergeRequest));
    },

    async jobs(commit, number) {
      const merged = number === undefined ? undefined : await mergedResultOf(commit, number);
      const statuses = [...(await statusesOf(commit)), ...(merged ? await statusesOf(merged) : [])];
      return latestOfEach(statuses, ({ name }) => name).map(jobOf);
    },
    logOf: ({ id }) => rest.log(project + route`/jobs/${id}/trace`),

    async reviews(number) {
      const discussions = await rest.list(`${requests}/${number}/discussions`, Discussion);
      // Versions before 15.3 do not list reviewers.
      const reviewers = await unless(['not_found'], rest.list(`${requests}/${number}/reviewers`, Reviewer));
      return reviewsOf(discussions, reviewers ?? []);
    },
    async reply(number, { thread }, body) {
      await rest.write('POST', requests + route`/${number}/discussions/${thread}/notes`, { body: inert(body) }, Posted);
    },
    async comments(number) {
      // Not only plain notes: one that somebody answers becomes a thread.
      const notes = await rest.list(`${requests}/${number}/notes?order_by=created_at&sort=asc`, Note);
      return notes.filter(({ system, position }) => !system && !position).map(commentOf);
    },
    async comment(number, body) {
      await rest.write('POST', `${requests}/${number}/notes`, { body: inert(body) }, Posted);
    },
  };
}

export const gitlab: Adapter = { program: GLAB, hasLogin: glabHasLogin, open };
