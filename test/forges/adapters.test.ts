// One contract for the three adapters, each through its real client.
import { readFileSync } from 'node:fs';
import type { ForgeError } from '../../src/forges/errors';
import type { Forge } from '../../src/forges/forge';
import { type ForgeOptions, openForge } from '../../src/forges/registry';
import { FORGE_NAMES, type PullRequest } from '../../src/policy/pull/forge-facts';
import { makeRepo, type Repo, tempDir } from '../support/repo';
import { FORGES, type Interception, type TestForge, type TestProject, USERS } from './support';
import type { MockProject } from './support/mock-project';

const LINES = 'one\ntwo\nthree\nfour\n';
const AWKWARD = 'a "b", c=d \\n $(e) `f` {owner} :id @- é 😀';

const failureOf = (asking: Promise<unknown>): Promise<ForgeError> =>
  asking.then(
    (value) => Promise.reject(new Error(`It gave ${JSON.stringify(value)}`)),
    (error) => error,
  );

describe.each(FORGE_NAMES)('%s', (name) => {
  let server: TestForge;
  let repo: Repo;
  let project: TestProject;
  let forge: Forge;
  let count = 0;
  const removers: (() => void)[] = [];

  const open = async (options: Partial<ForgeOptions> = {}) =>
    (await openForge({ remoteUrl: project.remoteUrl, name, cwd: repo.root, env: server.env, ...options })).forge;
  const intercept: TestForge['intercept'] = (rule) => removers[removers.push(server.intercept(rule)) - 1];

  function pushBranch(branch = `execgraph/run-${++count}`) {
    repo.git('checkout', '--quiet', '-B', branch, 'main');
    const commit = repo.commit({ 'a.txt': LINES + branch, 'b c/ü.txt': LINES + branch }, branch);
    repo.git('push', '--quiet', 'origin', branch);
    return { branch, commit };
  }
  const create = (branch: string, changes = {}) =>
    forge.createRequest(branch, { title: 'Add it', body: 'Why.', base: 'main', draft: false, ...changes });
  const stored = async ({ number }: PullRequest) => (await project.requests()).find((one) => one.number === number);

  beforeAll(async () => {
    server = await FORGES[name]();
    repo = makeRepo();
    project = await server.newProject(repo.root);
    forge = await open();
  });
  afterEach(() => removers.splice(0).forEach((remove) => remove()));
  afterAll(() => server?.close());

  test('the forge is known by its host or by the login', async () => {
    const found = await openForge({ remoteUrl: project.remoteUrl, cwd: repo.root, env: server.env });
    expect(found.name).toBe(name);
    expect(await found.forge.user()).toBe(USERS.first);
    expect(await found.forge.repository()).toEqual({ defaultBranch: 'main' });
  });

  test('who may write', async () => {
    const users = [USERS.first, USERS.writer, USERS.stranger, 'nobody', 'some/app[bot]'];
    expect(await Promise.all(users.map(forge.canWrite))).toEqual([true, true, false, false, false]);
  });

  test('a new request has nothing on it, and each list costs few calls', async () => {
    const { branch, commit } = pushBranch();
    expect(await forge.findRequest(branch)).toBeUndefined();
    const { number } = await create(branch, { body: '' });
    expect(await forge.readRequest(number)).toMatchObject({ state: 'open', body: '' });
    expect([await forge.jobs(commit), await forge.comments(number)]).toEqual([[], []]);
    const before = server.calls.length;
    expect(await forge.reviews(number)).toEqual([]);
    expect(server.calls.length - before).toBe(name === 'gitlab' ? 2 : 1);
  });

  test('any text arrives as it is, and never among the arguments', async () => {
    const { branch } = pushBranch('execgraph/a&b#c,d+é%41');
    const [title, body] = [`-${AWKWARD}`, `${AWKWARD}\n\n${'A long line. '.repeat(3000)}\ntrue`];
    const commands: string[] = [];
    const pids: number[] = [];
    const watched = await open({ onRequest: (pid) => pids.push(pid) });
    intercept(({ writes }) => {
      if (writes && process.platform === 'linux') commands.push(readFileSync(`/proc/${pids.at(-1)}/cmdline`, 'utf8'));
      return undefined;
    });
    const request = await watched.createRequest(branch, { title, body, base: 'main', draft: false });
    await watched.comment(request.number, '12');
    expect(request).toEqual({ ...(await stored(request)), title, body, state: 'open', draft: false, base: 'main' });
    expect(await watched.findRequest(branch)).toEqual(request);
    expect(await project.said(request.number)).toEqual([{ body: '12' }]);
    expect(pids).toHaveLength(2);
    for (const command of commands) expect(command).toMatch(/^(?![^]*(😀|A long line))[^]*\0api\0/);
  });

  test('nothing is written if the process can not be recorded', async () => {
    const { number } = await create(pushBranch().branch);
    const onRequest = () => {
      throw new Error('The disk is full');
    };
    await expect((await open({ onRequest })).comment(number, 'Hello')).rejects.toThrow('The disk is full');
    expect(await project.said(number)).toEqual([]);
  });

  test('an update changes only what it names, and a draft becomes ready and back', async () => {
    let request = await create(pushBranch().branch, { draft: true });
    repo.git('push', '--quiet', 'origin', 'main:release');
    let expected = { title: 'Add it', body: 'Why.', base: 'main', draft: true };
    expect(request).toMatchObject(expected);
    const steps = [{ title: 'Add more' }, { body: 'Because.' }, { draft: false }, { base: 'release' }, {}];
    for (const changes of [...steps, { draft: true, body: '', title: 'Add less' }]) {
      request = await forge.updateRequest(request, changes);
      expected = { ...expected, ...changes };
      expect(request).toMatchObject(expected);
      expect(await stored(request)).toEqual(request);
    }
  });

  test("a branch's request is the open one, or else the newest, and never a fork's", async () => {
    const { branch } = pushBranch();
    await project.requestFromFork(branch);
    expect(await forge.findRequest(branch)).toBeUndefined();
    let closed: PullRequest;
    for (let times = 0; times < 3; times++) await project.close((closed = await create(branch)).number);
    expect(await forge.findRequest(branch)).toEqual({ ...closed, state: 'closed' });
    const request = await create(branch);
    expect(await forge.findRequest(branch)).toEqual(request);

    const again = await failureOf(create(branch));
    expect(again).toMatchObject({ problem: { kind: 'refused' }, message: expect.stringMatching(/already exists/) });

    const base = await project.tip('main');
    await project.merge(request.number);
    expect(await project.tip('main')).not.toBe(base);
    repo.git('push', '--quiet', 'origin', `:${branch}`);
    expect(await project.tip(branch)).toBeUndefined();
    expect(await forge.findRequest(branch)).toEqual({ ...request, state: 'merged' });
  });

  test('the jobs of a commit are the latest of each name, from every page', async () => {
    const { commit } = pushBranch();
    const states = async () => Object.fromEntries((await forge.jobs(commit)).map((job) => [job.name, job.state]));
    await project.setJob(commit, { name: 'test', state: 'failed' });
    const [first] = await forge.jobs(commit);
    const jobs = { build: 'passed', lint: 'pending', docs: 'other', test: 'failed' } as const;
    for (const [job, state] of Object.entries(jobs)) await project.setJob(commit, { name: job, state });
    for (const job of ['x', 'y', 'z']) await project.setJob(commit, { name: job, state: 'failed', by: 'service' });
    await project.setJob(commit, { name: 'x', state: 'passed', by: 'service' });
    expect(await states()).toEqual({ ...jobs, x: 'passed', y: 'failed', z: 'failed' });

    const now = await forge.jobs(commit);
    expect(now).toHaveLength(7);
    expect(now.map(({ id }) => id)).not.toContain(first.id);
    for (const job of now.filter((one) => ['test', 'y'].includes(one.name))) {
      expect(await forge.logOf(job, commit)).toBeUndefined();
    }
  });

  // Gitea's logs come from its Actions, in gitea.test.ts.
  if (name !== 'gitea') {
    test("a log is the end of the job's, without colours, times and marks", async () => {
      const { commit } = pushBranch();
      await project.setJob(commit, { name: 'short', state: 'failed', log: '\x1b[31mFAIL\x1b[0m é\r\n  1%\r100%\n' });
      await project.setJob(commit, {
        name: 'long',
        state: 'failed',
        log: `${'A line of it\n'.repeat(200_000)}The end`,
      });
      const logs = new Map();
      for (const job of await forge.jobs(commit)) logs.set(job.name, await forge.logOf(job, commit));
      expect(logs.get('short')).toBe('FAIL é\n100%');
      expect(logs.get('long')).toMatch(/^(A line of it\n){1000,6000}The end$/);
    });

    test('a resolved thread says so', async () => {
      const { number } = await create(pushBranch().branch);
      const comments = ['a', 'b', 'c'].map((path) => ({ path, line: 1, body: 'Why?' }));
      await project.review(number, { by: 'writer', verdict: 'commented', body: '', comments });
      (project as MockProject).resolve(number, 'c');
      const [review] = await forge.reviews(number);
      expect(review.comments.map(({ resolved }) => resolved)).toEqual([false, false, true]);
    });
  }

  test('reviews come with their lines, and a reply joins its thread', async () => {
    const { number } = await create(pushBranch().branch);
    const comments = [
      { path: 'a.txt', line: 1, body: 'Rename it.' },
      { path: 'a.txt', line: 3, body: AWKWARD },
      { path: 'b c/ü.txt', line: 2, body: 'Drop it.' },
    ];
    const remark = { path: 'a.txt', line: 4, body: 'Why?' };
    await project.review(number, { by: 'writer', verdict: 'changes_requested', body: 'Not yet.', comments });
    await project.review(number, { by: 'stranger', verdict: 'commented', body: '', comments: [remark] });
    const reviews = await forge.reviews(number);
    expect(reviews).toMatchObject([
      { author: USERS.writer, verdict: 'changes_requested', body: 'Not yet.', comments },
      {
        author: USERS.stranger,
        verdict: 'commented',
        comments: [{ ...remark, author: USERS.stranger, resolved: false }],
      },
    ]);
    const asked = reviews.flatMap((review) => review.comments);
    expect(new Set(asked.map(({ thread }) => thread)).size).toBe(4);
    expect(asked[1].hunk).toEqual(name === 'gitlab' ? undefined : expect.stringMatching(/\+two\n\+three\s*$/));

    for (const to of asked) await forge.reply(number, to, `Done: ${to.body}`);
    const after = await forge.reviews(number);
    const replies = after.flatMap((review) => review.comments).filter(({ author }) => author === USERS.first);
    expect(after.slice(0, 2)).toEqual(reviews);
    expect(replies.map(({ hunk: _, ...reply }) => reply)).toEqual(
      asked.map(({ hunk: _, ...to }) => ({
        ...to,
        id: expect.any(String),
        author: USERS.first,
        body: `Done: ${to.body}`,
      })),
    );
    expect(new Set([...asked, ...replies].map(({ id }) => id)).size).toBe(8);
    expect(await project.said(number)).toEqual(asked.map(({ path, body }) => ({ path, body: `Done: ${body}` })));
    expect((await forge.comments(number)).filter(({ author }) => author === USERS.first)).toEqual([]);

    await project.review(number, { by: 'writer', verdict: 'approved', body: 'Good.', comments: [] });
    const last = (await forge.reviews(number)).findLast(({ author }) => author === USERS.writer);
    expect(last).toMatchObject({ verdict: 'approved', body: 'Good.' });
    expect(last.id).not.toBe(reviews[0].id);
  });

  test('a second review and a push that changes the line hide neither the first comment nor its reply', async () => {
    const { branch } = pushBranch();
    const { number } = await create(branch);
    const ask = (line: number, body: string) =>
      project.review(number, {
        by: 'writer',
        verdict: 'changes_requested',
        body: 'Not yet.',
        comments: [{ path: 'a.txt', line, body }],
      });
    const onLines = async () => (await forge.reviews(number)).flatMap(({ comments }) => comments);
    await ask(1, 'This');
    const [first] = await onLines();
    await ask(2, 'That');
    repo.commit({ 'a.txt': 'Shorter\n' });
    repo.git('push', '--quiet', 'origin', branch);
    await forge.reply(number, first, 'Done');
    expect(await onLines()).toMatchObject([first, { body: 'That' }, { body: 'Done', thread: first.thread }]);
  });

  test('comments come in order, from every page', async () => {
    const { number } = await create(pushBranch().branch);
    const bodies = ['One', 'Two', 'Three', 'Four', 'Five'];
    for (const body of bodies) await forge.comment(number, body);
    expect(await forge.comments(number)).toMatchObject(bodies.map((body) => ({ author: USERS.first, body })));
  });

  if (name === 'gitlab') {
    test('a comment or a reply that becomes a reaction has not failed', async () => {
      const to = { id: '1', thread: 'a', author: USERS.writer, body: 'Why?', resolved: false };
      intercept(() => ({ status: 201, body: { id: 1, name: 'thumbsup' } }));
      await expect(forge.comment(1, ':thumbsup:')).resolves.toBeUndefined();
      await expect(forge.reply(1, to, ':thumbsup:')).resolves.toBeUndefined();
    });
  }

  test('a line that looks like a command does nothing, and stays the same when it is read and written again', async () => {
    const body = '/merge\nText\n/approve now\n\\/close\n/usr/bin/env';
    const request = await create(pushBranch().branch, { body });
    const first = await stored(request);
    expect(request.body).toBe(body);
    await forge.updateRequest(request, { body: (await forge.readRequest(request.number)).body });
    expect(await stored(request)).toEqual(first);

    const comments = [{ path: 'a.txt', line: 1, body: 'Why?' }];
    await project.review(request.number, { by: 'writer', verdict: 'commented', body: '', comments });
    await forge.reply(request.number, (await forge.reviews(request.number))[0].comments[0], body);
    await forge.comment(request.number, body);
    expect(await forge.comments(request.number)).toMatchObject([{ body }]);
    expect((await forge.reviews(request.number)).at(-1).comments).toMatchObject([{ body }]);
  });

  test('a failure on a later page fails the whole list', async () => {
    const { commit } = pushBranch();
    for (const job of ['a', 'b', 'c']) await project.setJob(commit, { name: job, state: 'passed' });
    intercept(({ query }) => (query.endsWith('page=2') ? { status: 502 } : undefined));
    expect((await failureOf(forge.jobs(commit))).problem).toEqual({ kind: 'unavailable' });
  });

  const invalid = {
    github: {
      message: 'Validation Failed',
      errors: [{ field: 'title', code: 'custom', message: 'title is too long' }],
    },
    gitlab: { message: { title: ['is too long'] } },
    gitea: { message: 'title is too long' },
  }[name];
  const RESET = 4_000_000_000;
  const limit = { kind: 'rate_limit', until: RESET * 1000 };
  test.each<[string, Interception, object, RegExp]>([
    ['401', { status: 401 }, { kind: 'no_login' }, /has no valid login for .* Run: \w+ (auth login|login add) /],
    ['403', { status: 403 }, { kind: 'forbidden' }, /Failed with 403\. Check that the login/],
    [
      '403 with requests left',
      { status: 403, headers: { 'x-ratelimit-remaining': '9', 'x-ratelimit-reset': `${RESET}` } },
      { kind: 'forbidden' },
      /does not allow/,
    ],
    [
      '403 with none left',
      { status: 403, headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${RESET}` } },
      limit,
      /Try again after 2096-10-02 07:06:40 UTC/,
    ],
    [
      '429 with a reset',
      { status: 429, headers: { 'ratelimit-reset': `${RESET}` }, body: 'Retry later' },
      limit,
      /rate limit/,
    ],
    [
      '429 with a date',
      { status: 429, headers: { 'retry-after': new Date(limit.until).toUTCString() } },
      limit,
      /rate limit/,
    ],
    ['404', { status: 404 }, { kind: 'not_found' }, /Check the remote's address/],
    ['422', { status: 422, body: invalid }, { kind: 'refused' }, /: title is too long\.$/],
    ['500', { status: 500 }, { kind: 'unavailable' }, /HTTP 500/],
    ['a page from a proxy', { status: 503, body: '<html>Down</html>' }, { kind: 'unavailable' }, /HTTP 503/],
    [
      'a page in place of JSON',
      { status: 200, body: '<html>Sign in</html>' },
      { kind: 'unavailable' },
      /can't be read/,
    ],
    ['a lost connection', { drop: true }, { kind: 'unavailable' }, /could not reach .* Check the connection/],
  ])('%s gives one clear message, and no second try', async (_, interception, problem, message) => {
    intercept(() => interception);
    for (const ask of [() => forge.reviews(1), () => forge.comment(1, 'Hello')]) {
      const before = server.calls.length;
      const error = await failureOf(ask());
      expect(error).toMatchObject({ name: 'UserError', problem, message: expect.stringMatching(message) });
      expect(error.message).not.toContain('\n');
      expect(server.calls.length - before).toBe(1);
    }
  });

  test.each<[Interception, number]>([
    [{ status: 429, headers: { 'retry-after': '120' } }, 120],
    [{ status: 403, headers: { 'retry-after': '30' } }, 30],
    [{ status: 429, headers: { 'ratelimit-reset': '300' } }, 300],
    [{ status: 403, body: { message: 'You have exceeded a secondary rate limit.' } }, 60],
    [{ status: 429 }, 60],
  ])('%j is a wait of %d s', async (interception, seconds) => {
    intercept(() => interception);
    const before = Date.now();
    const { problem } = await failureOf(forge.repository());
    const began = (problem as { until: number }).until - 1000 * seconds;
    expect([problem.kind, before <= began, began <= Date.now()]).toEqual(['rate_limit', true, true]);
  });

  test('a request that does not exist', async () => {
    expect((await failureOf(forge.readRequest(999))).problem).toEqual({ kind: 'not_found' });
  });

  test('a forge that does not answer is given up, and the write is not repeated', async () => {
    const { number } = await create(pushBranch().branch);
    let answer: () => void;
    intercept(() => ({ after: () => new Promise((resolve) => (answer = resolve)) }));
    const error = await failureOf((await open({ timeoutMs: 5000 })).comment(number, 'Hello'));
    answer?.();
    expect(error).toMatchObject({ problem: { kind: 'unavailable' }, message: expect.stringContaining('in 5 s') });
    expect((await project.said(number)).length).toBeLessThan(2);
  });

  test("a token in the forge's words or in the remote's address is not shown", async () => {
    intercept(() => ({ status: 400, body: { message: `Bad token ${server.token}\x1b[2J` } }));
    const remoteUrl = project.remoteUrl.replace('//', `//first:${server.token}@`);
    const { message } = await failureOf((await open({ remoteUrl })).user());
    expect(message).toContain('Bad token');
    expect(message).not.toContain(server.token);
    expect(message).not.toContain('\x1b');
  });

  test("the user's settings for colour and debugging do not disturb it", async () => {
    const noisy = {
      CLICOLOR_FORCE: '1',
      GH_FORCE_TTY: '1',
      GH_DEBUG: 'api',
      GLAB_DEBUG_HTTP: '1',
      DEBUG: '1',
      PAGER: 'false',
    };
    expect(await (await open({ env: { ...server.env, ...noisy } })).user()).toBe(USERS.first);
  });

  test('no login', async () => {
    const error = await failureOf((await open({ env: { ...server.env, ...server.loggedOutEnv } })).user());
    expect(error).toMatchObject({ problem: { kind: 'no_login' }, message: expect.stringContaining('Run: ') });
  });

  test('a missing client', async () => {
    const error = await failureOf((await open({ env: { PATH: tempDir() } })).user());
    const message = expect.stringMatching(/^(gh|glab|tea) is not on PATH.* Install it from https:/);
    expect(error).toMatchObject({ problem: { kind: 'no_client' }, message });
  });

  test('the test forge takes a second person, an edit and a protected branch', async () => {
    const { branch } = pushBranch();
    const { number } = await create(branch);
    await project.editBody(number, 'By hand.');
    expect((await forge.readRequest(number)).body).toBe('By hand.');
    const theirs = repo.commit({ 'theirs.txt': '' });
    repo.git('push', '--quiet', project.cloneUrl, branch);
    expect(await project.tip(branch)).toBe(theirs);

    await project.protect(branch);
    repo.commit({ 'ours.txt': '' });
    expect(() => repo.git('-c', 'core.hooksPath=/dev/null', 'push', 'origin', branch)).toThrow(/protected branch/i);
    expect(await project.tip(branch)).toBe(theirs);
  });
});
