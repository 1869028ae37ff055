// A mock of GitHub for the real gh, held to GitHub's own descriptions of its REST and GraphQL APIs.
import { readFileSync } from 'node:fs';
import { githubToken } from '../../support/credentials';
import { tempDir } from '../../support/repo';
import { type Asked, described, library, paged, type Routes } from './description';
import { type Outgoing, startFront } from './front';
import { MockProject, type MockRequest, nextId, type Note } from './mock-project';
import { installed, pathWith } from './programs';
import { PAGE_SIZE, type TestForge, USERS } from './types';

/** gh talks plain HTTP to this one host. */
const HOST = 'github.localhost';
const REPO = '/repos/{owner}/{repo}';
const NOT_FOUND = { status: 404, body: { message: 'Not Found' } };
const CONCLUSIONS = { pending: null, passed: 'success', failed: 'failure', other: 'cancelled' };
const STATES = { pending: 'pending', passed: 'success', failed: 'failure', other: 'pending' };
const PERMISSIONS = { [USERS.first]: 'admin', [USERS.writer]: 'write', [USERS.stranger]: 'read' };

const published = (file: string) =>
  JSON.parse(readFileSync(installed('descriptions/node_modules/@octokit', file), 'utf8'));

const invalid = (error: object) => ({
  status: 422,
  body: { message: 'Validation Failed', errors: [{ resource: 'PullRequest', code: 'custom', ...error }] },
});

function list<T>(asked: Asked, items: T[], show: (page: T[]) => unknown): Outgoing {
  const { page, headers } = paged(asked, items);
  return { status: 200, headers, body: show(page) };
}

const pull = (project: MockProject, request: MockRequest) => ({
  number: request.number,
  node_id: `PR_${project.id}_${request.number}`,
  html_url: request.url,
  state: request.state === 'open' ? 'open' : 'closed',
  merged_at: request.state === 'merged' ? '2024-01-01T00:00:00Z' : null,
  title: request.title,
  body: request.body || null,
  draft: request.draft,
  head: { ref: request.head, repo: { id: request.fromFork ? 1 : project.id } },
  base: { ref: request.base, repo: { id: project.id } },
});

const comment = ({ id, author, body }: Note) => ({ id, user: { login: author }, body });

const lineComment = (note: Note) => ({
  ...comment(note),
  node_id: `PRRC_${note.id}`,
  pull_request_review_id: note.review,
  in_reply_to_id: note.thread === note.id ? undefined : note.thread,
  path: note.path,
  line: note.line,
  original_line: note.line,
  diff_hunk: note.hunk,
});

const checkRun = ({ id, name, state, by, log }: MockProject['jobs'][number]) => ({
  id,
  name,
  status: state === 'pending' ? 'in_progress' : 'completed',
  conclusion: CONCLUSIONS[state],
  html_url: `http://${HOST}/runs/${id}`,
  app: { slug: by ? 'other-app' : 'github-actions' },
  check_suite: { id: 1 },
  output: { summary: by ? (log ?? null) : null },
});

function restRoutes(projects: Map<string, MockProject>): Routes {
  const inProject = (answer: (project: MockProject, asked: Asked) => Outgoing) => (asked: Asked) => {
    const project = projects.get(`${asked.params.owner}/${asked.params.repo}`);
    return project ? answer(project, asked) : NOT_FOUND;
  };
  const inRequest = (answer: (request: MockRequest, asked: Asked, project: MockProject) => Outgoing) =>
    inProject((project, asked) => {
      const request = project.request(asked.params.pull_number ?? asked.params.issue_number);
      return request ? answer(request, asked, project) : NOT_FOUND;
    });

  return {
    'GET /user': () => ({ status: 200, body: { login: USERS.first } }),
    [`GET ${REPO}`]: inProject(({ id }) => ({ status: 200, body: { id, default_branch: 'main' } })),
    [`GET ${REPO}/collaborators/{username}/permission`]: inProject((_, { params }) => {
      const permission = PERMISSIONS[params.username];
      return permission ? { status: 200, body: { permission, role_name: permission } } : NOT_FOUND;
    }),

    [`GET ${REPO}/pulls`]: inProject((project, asked) => {
      const { head, state = 'open' } = asked.params;
      const found = project.all
        .filter((one) => !head || head === `${one.fromFork ? USERS.stranger : USERS.first}:${one.head}`)
        .filter((one) => state === 'all' || state === pull(project, one).state);
      return list(asked, found.reverse(), (page) => page.map((one) => pull(project, one)));
    }),
    [`POST ${REPO}/pulls`]: inProject((project, { body: { head, base, title, body = '', draft = false } }) => {
      if (!project.commitOf(base)) return invalid({ field: 'base', code: 'invalid' });
      if (!project.commitOf(head)) return invalid({ field: 'head', code: 'invalid' });
      if (project.openFor(head, base)) return invalid({ message: `A pull request already exists for ${head}.` });
      if (!project.hasCommitsFor(head, base)) return invalid({ message: `No commits between ${base} and ${head}` });
      if (body.length > 65_536) return invalid({ message: 'body is too long (maximum is 65536 characters)' });
      return { status: 201, body: pull(project, project.add({ head, base, title, body, draft })) };
    }),
    [`GET ${REPO}/pulls/{pull_number}`]: inRequest((request, _, project) => ({
      status: 200,
      body: pull(project, request),
    })),
    [`PATCH ${REPO}/pulls/{pull_number}`]: inRequest((request, { body }, project) => {
      if (body.base && !project.commitOf(body.base)) return invalid({ field: 'base', code: 'invalid' });
      return { status: 200, body: pull(project, Object.assign(request, body)) };
    }),

    [`GET ${REPO}/commits/{ref}/check-runs`]: inProject((project, asked) => {
      const runs = project.jobsOn(asked.params.ref).filter(({ by }) => by !== 'service');
      return list(asked, runs, (page) => ({ total_count: runs.length, check_runs: page.map(checkRun) }));
    }),
    [`GET ${REPO}/commits/{ref}/status`]: inProject((project, asked) => {
      const set = project.jobsOn(asked.params.ref).filter(({ by }) => by === 'service');
      const statuses = set.map(({ id, name, state }) => ({ id, context: name, state: STATES[state] }));
      return list(asked, statuses, (page) => ({ total_count: statuses.length, statuses: page }));
    }),
    [`GET ${REPO}/check-runs/{check_run_id}`]: inProject(({ jobs }, { params }) => {
      const job = jobs.find(({ id }) => id === params.check_run_id);
      return job ? { status: 200, body: checkRun(job) } : NOT_FOUND;
    }),
    [`GET ${REPO}/actions/jobs/{job_id}/logs`]: inProject(({ jobs }, { params }) =>
      jobs.some(({ id, by, log }) => id === params.job_id && !by && log)
        ? { status: 302, headers: { location: `http://logs.${HOST}/logs/${params.job_id}` } }
        : NOT_FOUND,
    ),

    [`GET ${REPO}/pulls/{pull_number}/reviews`]: inRequest(({ reviews }, asked) =>
      list(asked, reviews, (page) => page.map((one) => ({ ...comment(one), state: one.verdict.toUpperCase() }))),
    ),
    [`GET ${REPO}/pulls/{pull_number}/comments`]: inRequest(({ notes }, asked) => {
      const onLines = notes.filter(({ thread }) => thread);
      return list(asked, onLines, (page) => page.map(lineComment));
    }),
    [`POST ${REPO}/pulls/{pull_number}/comments/{comment_id}/replies`]: inRequest(
      ({ notes, reviews }, { params, body }) => {
        const first = notes.find(({ id, thread }) => id === params.comment_id && id === thread);
        if (!first) return NOT_FOUND;
        // Each reply is a review of its own.
        reviews.push({ id: nextId(), author: USERS.first, verdict: 'commented', body: '' });
        notes.push({ ...first, id: nextId(), author: USERS.first, body: body.body, review: reviews.at(-1).id });
        return { status: 201, body: lineComment(notes.at(-1)) };
      },
    ),
    [`GET ${REPO}/issues/{issue_number}/comments`]: inRequest(({ notes }, asked) => {
      const plain = notes.filter(({ thread }) => !thread);
      return list(asked, plain, (page) => page.map(comment));
    }),
    [`POST ${REPO}/issues/{issue_number}/comments`]: inRequest(({ notes }, { body }) => {
      notes.push({ id: nextId(), author: USERS.first, body: body.body });
      return { status: 201, body: comment(notes.at(-1)) };
    }),
  };
}

function graphqlRoot(projects: Map<string, MockProject>) {
  const setDraft =
    (draft: boolean) =>
    ({ input }) => {
      const [, id, number] = input.pullRequestId.split('_').map(Number);
      [...projects.values()].find((project) => project.id === id).request(number).draft = draft;
      return {};
    };
  const threads = ({ notes }: MockRequest, after: number) => {
    const firsts = notes.filter(({ id, thread }) => id === thread);
    const end = after + PAGE_SIZE;
    const nodes = firsts
      .slice(after, end)
      .map(({ id, resolved }) => ({ isResolved: resolved ?? false, comments: { nodes: [{ id: `PRRC_${id}` }] } }));
    return { nodes, pageInfo: { hasNextPage: end < firsts.length, endCursor: String(end) } };
  };
  return {
    viewer: { login: USERS.first },
    markPullRequestReadyForReview: setDraft(false),
    convertPullRequestToDraft: setDraft(true),
    repository: ({ owner, name }) => ({
      pullRequest: ({ number }) => ({
        reviewThreads: ({ after }) => threads(projects.get(`${owner}/${name}`).request(number), Number(after ?? 0)),
      }),
    }),
  };
}

export async function startGithub(): Promise<TestForge> {
  const token = githubToken('first user');
  const projects = new Map<string, MockProject>();
  const rest = described(published('openapi/generated/api.github.com.json'), restRoutes(projects));
  const { buildClientSchema, graphql } = library('graphql');
  // The schema itself breaks a rule about deprecated fields. Queries are checked all the same.
  const schema = buildClientSchema(published('graphql-schema/schema.json'), { assumeValid: true });

  const { url, ...front } = await startFront(async (request) => {
    if (request.url.host === `logs.${HOST}`) {
      const id = Number(request.url.pathname.split('/').at(-1));
      const { log } = [...projects.values()].flatMap(({ jobs }) => jobs).find((job) => job.id === id);
      return { status: 200, body: `\uFEFF${log.replace(/(?<=^|\n)(?=.)/g, '2024-01-01T00:00:00.0000000Z ')}` };
    }
    if (request.url.host !== `api.${HOST}`) throw new Error('gh asked another host');
    if (request.headers.authorization !== `token ${token}`)
      return { status: 401, body: { message: 'Bad credentials' } };
    if (request.url.pathname !== '/graphql') return rest(request);
    if (!request.body) return { status: 400, body: { message: 'The body is missing' } };
    const { query, variables } = JSON.parse(request.body);
    const result = await graphql({
      schema,
      source: query,
      variableValues: variables,
      rootValue: graphqlRoot(projects),
    });
    if (result.errors) throw result.errors[0];
    return { status: 200, body: result };
  });

  const PATH = await pathWith('gh', url, { GH_CONFIG_DIR: tempDir(), GH_TELEMETRY: '0', GH_NO_UPDATE_NOTIFIER: '1' });
  return {
    ...front,
    token,
    env: { PATH, GH_TOKEN: token },
    loggedOutEnv: { PATH, GH_TOKEN: '' },
    async newProject(repoRoot) {
      const path = `${USERS.first}/project-${projects.size + 1}`;
      const project = new MockProject(repoRoot, `http://${HOST}/${path}.git`, {
        pageOf: (number) => `http://${HOST}/${path}/pull/${number}`,
        refusal: (branch) => `error: GH006: Protected branch update failed for refs/heads/${branch}.`,
      });
      projects.set(path, project);
      return project;
    },
  };
}
