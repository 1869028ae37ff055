// A mock of GitLab for the real glab.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { noise } from '../../support/credentials';
import { tempDir } from '../../support/repo';
import { type Asked, described, paged, type Routes } from './description';
import { type Outgoing, startFront } from './front';
import { GITLAB_DESCRIPTION } from './gitlab-description';
import { MockProject, type MockRequest, nextId, type Note } from './mock-project';
import { pathWith } from './programs';
import { type TestForge, USERS } from './types';

const HOST = 'gitlab.localhost';
const PROJECT = '/api/v4/projects/{id}';
const REQUEST = `${PROJECT}/merge_requests/{merge_request_iid}`;
const NOT_FOUND = { status: 404, body: { message: '404 Not found' } };
const NAMES: string[] = Object.values(USERS);
const ACCESS = { [USERS.first]: 50, [USERS.writer]: 30 };
const STATUSES = { pending: 'running', passed: 'success', failed: 'failed', other: 'canceled' };
const REVIEW_STATES = { changes_requested: 'requested_changes', commented: 'reviewed', approved: 'approved' };
const VERDICT_NOTES = {
  changes_requested: 'requested changes',
  commented: 'left review comments',
  approved: 'approved this merge request',
};
const DRAFT = /^(draft:|\[draft\]|\(draft\))\s*/i;

type AnyNote = Note & { system?: boolean };

/** As GitLab keeps it. It would run a quick action, which no text of execgraph's may hold. */
function posted(text: string): string {
  const kept = text.replaceAll('\r', '').trim();
  const action = /^\/\w+( .*|\s*)$/m.exec(kept);
  if (action) throw new Error(`GitLab would have run ${action[0]}`);
  return kept;
}

function list<T>(asked: Asked, items: T[], show: (item: T) => unknown): Outgoing {
  const { page, headers } = paged(asked, items);
  const next = headers.link ? String((asked.params.page ?? 1) + 1) : '';
  return {
    status: 200,
    headers: { ...headers, 'x-next-page': next, 'x-total': String(items.length) },
    body: page.map(show),
  };
}

const user = (username: string) => ({ id: NAMES.indexOf(username) + 1, username });
const titled = (title: string) => ({ title: title.replace(DRAFT, ''), draft: DRAFT.test(title) });

const mergeRequest = (project: MockProject, request: MockRequest) => ({
  iid: request.number,
  web_url: request.url,
  state: request.state === 'open' ? 'opened' : request.state,
  title: `${request.draft ? 'Draft: ' : ''}${request.title}`,
  draft: request.draft,
  description: request.body || null,
  source_branch: request.head,
  target_branch: request.base,
  source_project_id: request.fromFork ? 1 : project.id,
  target_project_id: project.id,
});

const wholeRequest = (project: MockProject, request: MockRequest) => ({
  ...mergeRequest(project, request),
  head_pipeline: request.mergedResult
    ? { sha: request.mergedResult, ref: `refs/merge-requests/${request.number}/merge`, source: 'merge_request_event' }
    : null,
});

const note = ({ id, author, body, system = false, thread, path, line, resolved = false }: AnyNote) => ({
  id,
  author: user(author),
  body,
  system,
  ...(thread && {
    type: 'DiffNote',
    resolvable: true,
    resolved,
    position: { new_path: path, old_path: path, new_line: line },
  }),
});

/** A review leaves its comments, its summary as a plain note, and a note by GitLab itself. */
function notesOf({ notes, reviews }: MockRequest): AnyNote[] {
  const left = reviews.flatMap(({ id, author, body, verdict }) => [
    ...(body ? [{ id: id - 2, author, body }] : []),
    { id: id - 1, author, body: VERDICT_NOTES[verdict], system: true },
  ]);
  return [...notes, ...left].sort((a, b) => a.id - b.id);
}

const discussionId = (first: number) => first.toString(16).padStart(40, 'd');

function routes(projects: Map<string, MockProject>): Routes {
  const inProject = (answer: (project: MockProject, asked: Asked) => Outgoing) => (asked: Asked) =>
    projects.has(asked.params.id) ? answer(projects.get(asked.params.id), asked) : NOT_FOUND;
  const inRequest = (answer: (request: MockRequest, asked: Asked, project: MockProject) => Outgoing) =>
    inProject((project, asked) => {
      const request = project.request(asked.params.merge_request_iid);
      return request ? answer(request, asked, project) : NOT_FOUND;
    });
  const addNote = ({ notes }: MockRequest, body: string, first?: Note) => {
    notes.push({ ...first, id: nextId(), author: USERS.first, body: posted(body) });
    return { status: 201, body: note(notes.at(-1)) };
  };

  return {
    'GET /api/v4/user': () => ({ status: 200, body: user(USERS.first) }),
    'GET /api/v4/users': (asked) => {
      const found = NAMES.filter((name) => name.toLowerCase() === asked.params.username?.toLowerCase());
      return list(asked, found, user);
    },
    [`GET ${PROJECT}`]: inProject(({ id }) => ({ status: 200, body: { id, default_branch: 'main' } })),
    [`GET ${PROJECT}/members/all/{user_id}`]: inProject((_, { params }) => {
      const name = NAMES[params.user_id - 1];
      return ACCESS[name] ? { status: 200, body: { ...user(name), access_level: ACCESS[name] } } : NOT_FOUND;
    }),

    [`GET ${PROJECT}/merge_requests`]: inProject((project, asked) => {
      const { state = 'all', source_branch } = asked.params;
      const found = project.all
        .map((request) => mergeRequest(project, request))
        .filter((one) => ['all', one.state].includes(state) && (!source_branch || one.source_branch === source_branch));
      return list(asked, found.reverse(), (one) => one);
    }),
    [`POST ${PROJECT}/merge_requests`]: inProject((project, { body }) => {
      const { source_branch: head, target_branch: base, title, description = '' } = body;
      if (!project.commitOf(base)) return { status: 400, body: { message: { target_branch: ['does not exist'] } } };
      if (!project.commitOf(head)) return { status: 400, body: { message: { source_branch: ['does not exist'] } } };
      const open = project.openFor(head, base);
      const exists = `Another open merge request already exists for this source branch: !${open?.number}`;
      if (open) return { status: 409, body: { message: [exists] } };
      const request = project.add({ head, base, body: posted(description), ...titled(title) });
      return { status: 201, body: wholeRequest(project, request) };
    }),
    [`GET ${REQUEST}`]: inRequest((request, _, project) => ({ status: 200, body: wholeRequest(project, request) })),
    [`PUT ${REQUEST}`]: inRequest((request, { body: { title, description, target_branch } }, project) => {
      if (description !== undefined) request.body = posted(description);
      Object.assign(request, title && titled(title), target_branch && { base: target_branch });
      return { status: 200, body: wholeRequest(project, request) };
    }),

    [`GET ${PROJECT}/repository/commits/{sha}`]: inProject((project, { params: { sha } }) => ({
      status: 200,
      body: { id: sha, parent_ids: project.parentsOf(sha) },
    })),
    [`GET ${PROJECT}/repository/commits/{sha}/statuses`]: inProject((project, asked) =>
      list(asked, project.jobsOn(asked.params.sha), ({ id, name, state, commit }) => ({
        id,
        name,
        sha: commit,
        status: STATUSES[state],
      })),
    ),
    [`GET ${PROJECT}/jobs/{job_id}/trace`]: inProject(({ jobs }, { params }) => {
      const job = jobs.find(({ id, by }) => id === params.job_id && !by);
      if (!job) return NOT_FOUND;
      const mark = (edge: string) => `section_${edge}:1704067200:step_script\r\x1b[0K`;
      return { status: 200, body: job.log ? `${mark('start')}${job.log}\n${mark('end')}` : '' };
    }),

    [`GET ${REQUEST}/reviewers`]: inRequest(({ reviews }, asked) => {
      const latest = [...new Map(reviews.map((review) => [review.author, review])).values()];
      return list(asked, latest, ({ author, verdict }) => ({ user: user(author), state: REVIEW_STATES[verdict] }));
    }),
    [`GET ${REQUEST}/discussions`]: inRequest((request, asked) => {
      const notes = notesOf(request);
      const firsts = notes.filter(({ id, thread = id }) => id === thread);
      return list(asked, firsts, (first) => ({
        id: discussionId(first.id),
        individual_note: !first.thread,
        notes: notes.filter(({ id, thread = id }) => thread === first.id).map(note),
      }));
    }),
    [`POST ${REQUEST}/discussions/{discussion_id}/notes`]: inRequest((request, { params, body }) => {
      const first = request.notes.find(({ id }) => discussionId(id) === params.discussion_id);
      return first ? addNote(request, body.body, first) : NOT_FOUND;
    }),
    [`GET ${REQUEST}/notes`]: inRequest((request, asked) =>
      list(asked, asked.params.sort === 'asc' ? notesOf(request) : notesOf(request).reverse(), note),
    ),
    [`POST ${REQUEST}/notes`]: inRequest((request, { body }) => addNote(request, body.body)),
  };
}

/** A folder for GLAB_CONFIG_DIR, with one host. */
export function glabConfig(host: string, settings: Record<string, string>): string {
  const folder = tempDir();
  const config = { check_update: false, telemetry: false, hosts: { [host]: { api_protocol: 'http', ...settings } } };
  writeFileSync(join(folder, 'config.yml'), JSON.stringify(config), { mode: 0o600 });
  return folder;
}

export async function startGitlab(): Promise<TestForge & { url: string }> {
  const token = ['glpat', noise('first user', 20)].join('-');
  const projects = new Map<string, MockProject>();
  const rest = described(GITLAB_DESCRIPTION, routes(projects));
  const front = await startFront(async (request) => {
    if (request.headers['private-token'] !== token) return { status: 401, body: { message: '401 Unauthorized' } };
    // It is also served under a sub-path.
    request.url.pathname = request.url.pathname.replace(/^\/sub\//, '/');
    return rest(request);
  });

  const PATH = await pathWith('glab', front.url, {});
  const api_host = new URL(front.url).host;
  return {
    ...front,
    token,
    env: { PATH, GLAB_CONFIG_DIR: glabConfig(HOST, { api_host, token }) },
    loggedOutEnv: { PATH, GLAB_CONFIG_DIR: glabConfig(HOST, { api_host }) },
    async newProject(repoRoot) {
      const path = `group/subgroup/project-${projects.size + 1}`;
      const project = new MockProject(repoRoot, `http://${HOST}/${path}.git`, {
        pageOf: (number) => `http://${HOST}/${path}/-/merge_requests/${number}`,
        refusal: () => 'GitLab: You are not allowed to push code to protected branches on this project.',
      });
      projects.set(path, project);
      return project;
    },
  };
}
