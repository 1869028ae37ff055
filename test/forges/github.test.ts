// What only GitHub does, and that its mock is held to the description.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { openForge } from '../../src/forges/registry';
import { FORGES, type TestForge, USERS } from './support';
import { type Scene, withRequest, withScript } from './support/scene';

let server: TestForge;
let scene: Scene;
beforeAll(async () => (scene = await withRequest((server = await FORGES.github()))));
afterAll(() => server?.close());

test("a log ends at its last error, and another app's check has its output in place of one", async () => {
  const { project, forge, commit } = scene;
  await project.setJob(commit, {
    name: 'test',
    state: 'failed',
    log: 'FAIL\n##[error]Exit code 1.\nPost job cleanup.',
  });
  await project.setJob(commit, { name: 'scan', state: 'failed', log: 'Two findings.', by: 'app' });
  const logs = await Promise.all((await forge.jobs(commit)).map((job) => forge.logOf(job, commit)));
  expect(logs).toEqual(['FAIL\n##[error]Exit code 1.', 'Two findings.']);
});

test('a job that passed does not hide the failure of its namesake in another workflow', async () => {
  const run = (id: number, conclusion: string) => ({ id, name: 'test', conclusion, check_suite: { id }, output: {} });
  const body = { check_runs: [run(1, 'failure'), run(2, 'success')] };
  const remove = server.intercept(({ path }) => (path.endsWith('/check-runs') ? { status: 200, body } : undefined));
  expect(await scene.forge.jobs(scene.commit).finally(remove)).toMatchObject([{ name: 'test', state: 'failed' }]);
});

test("an app's token, which may not read the user, still has a name", async () => {
  const remove = server.intercept(({ path }) => (path === '/user' ? { status: 403 } : undefined));
  expect(await scene.forge.user().finally(remove)).toBe(USERS.first);
});

test.each([
  ['RATE_LIMITED', 'rate_limit'],
  ['FORBIDDEN', 'forbidden'],
  ['UNPROCESSABLE', 'refused'],
])("GraphQL's error %s, which comes with 200", async (type, kind) => {
  const body = { data: null, errors: [{ type, message: 'No.' }] };
  const remove = server.intercept(({ path }) => (path === '/graphql' ? { status: 200, body } : undefined));
  const asking = scene.forge.updateRequest(scene.request, { draft: true }).finally(remove);
  await expect(asking).rejects.toMatchObject({ problem: { kind } });
});

test("a host that is only a name in ssh's config", async () => {
  const env = withScript(server.env, 'ssh', '#!/bin/sh\necho "user git"; echo "hostname github.localhost"\n');
  const forge = await scene.open({ env, remoteUrl: 'git@work:first/project-1.git' });
  expect(await forge.readRequest(1)).toMatchObject({ title: 'Add it' });
});

test.each([
  ['https://github.com/a/b', 'github'],
  ['ssh://git@ssh.github.com:443/a/b', 'github'],
  ['git@gitlab.com:a/b', 'gitlab'],
  ['https://gitlab.example.com/a/b', 'gitlab'],
  ['https://codeberg.org/a/b', 'gitea'],
  ['https://my-gitea.example.com/a/b', 'gitea'],
])('%s is on %s, which takes no client to tell', async (remoteUrl, name) => {
  expect((await openForge({ remoteUrl, cwd: scene.repo.root, env: {} })).name).toBe(name);
});

test.each([
  ['http://code.localhost/a/b', /Can't tell which forge code\.localhost is: none of .* --forge/],
  ['/srv/git/app.git', /not that of a repository on a forge.* --remote/],
])('%s is bad input', async (remoteUrl, message) => {
  const error = await scene.open({ remoteUrl }).catch((thrown) => thrown);
  expect([error.kind, error.message]).toEqual(['badInput', expect.stringMatching(message)]);
});

test.each([
  [['repos/first/project-1/pulls?state=merged'], /The address of .* does not follow/],
  [['repos/first/project-1/pulls?branch=work'], /The address of .* does not follow/],
  [['repos/first/project-1/pulls', '-f', 'title=No branches'], /The body of .* does not follow/],
  [['repos/first/project-1/pulls/1', '-X', 'PATCH', '-F', 'draft=true'], /The description has no body\.draft/],
  [['graphql', '-f', 'query={ viewer { nickname } }'], /Cannot query field "nickname"/],
])('the mock refuses %j', async (args, message) => {
  const strict = await FORGES.github();
  const asking = promisify(execFile)('gh', ['api', '--hostname', 'github.localhost', ...args], { env: strict.env });
  await expect(asking).rejects.toThrow('HTTP 418');
  await expect(strict.close()).rejects.toThrow(message);
});
