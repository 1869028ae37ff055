// What only Gitea and tea do.
import { until } from '../support/cli';
import { USERS } from './support';
import { startGitea, type TestGitea } from './support/gitea';
import { type Scene, withRequest, withScript } from './support/scene';

const WORKFLOW = 'name: CI\non: push\njobs:\n  test:\n    runs-on: any\n    steps:\n      - run: "false"\n';

let gitea: TestGitea;
let scene: Scene;
let path: string;
beforeAll(async () => {
  scene = await withRequest((gitea = await startGitea()), { '.gitea/workflows/ci.yml': WORKFLOW });
  path = `repos${new URL(scene.project.remoteUrl).pathname.replace('.git', '')}`;
});
afterAll(() => gitea?.close());

test('the log of a job in Actions', async () => {
  const { forge, commit } = scene;
  // The test plays the runner.
  const headers = { 'content-type': 'application/json' };
  async function call(method: string, body: object): Promise<any> {
    const address = `${gitea.server.url}/api/actions/runner.v1.RunnerService/${method}`;
    const reply = await fetch(address, { method: 'POST', headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }
  const { token } = await gitea.server.api(USERS.first, 'POST', `${path}/actions/runners/registration-token`);
  const { runner } = await call('Register', { name: 'runner', token, labels: ['any'] });
  Object.assign(headers, { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token });
  const { id } = await until(async () => (await call('FetchTask', {})).task);
  const rows = ['\x1b[31mFAIL\x1b[0m', 'Exit code 1'].map((content) => ({ time: new Date().toISOString(), content }));
  await call('UpdateLog', { taskId: id, index: 0, rows, noMore: true });
  await call('UpdateTask', { state: { id, result: 'RESULT_FAILURE', stoppedAt: new Date().toISOString() } });

  const job = await until(async () => (await forge.jobs(commit)).find(({ state }) => state === 'failed'));
  expect(job.name).toBe('CI / test (push)');
  expect(await forge.logOf(job, commit)).toBe('FAIL\nExit code 1');
});

test("the login is that of the remote's server, never the default of another", async () => {
  const other = { name: 'other', url: `${gitea.url}/elsewhere`, token: 'made-up', default: true };
  const asking = (await scene.open({ name: 'gitea', env: await gitea.envWith([other]) })).user();
  await expect(asking).rejects.toMatchObject({ problem: { kind: 'no_login' } });
  const env = await gitea.envWith([other, { name: 'ours', url: gitea.url, token: gitea.token }]);
  expect(await (await scene.open({ env })).user()).toBe(USERS.first);
});

test('the login for an ssh address, and one from the environment', async () => {
  const overSsh = await scene.open({ remoteUrl: `ssh://git@127.0.0.1:2222/${path.slice('repos/'.length)}.git` });
  expect(await overSsh.readRequest(1)).toMatchObject({ title: 'Add it' });
  const env = { ...gitea.loggedOutEnv, GITEA_TOKEN: gitea.token, GITEA_INSTANCE_URL: gitea.url };
  expect(await (await scene.open({ env })).user()).toBe(USERS.first);
});

test('a user who is no admin of the repository knows only of its owner and themselves that they write', async () => {
  const env = await gitea.envWith([{ name: 'writer', url: gitea.url, token: await gitea.tokenOf(USERS.writer) }]);
  const forge = await scene.open({ env });
  expect(await Promise.all(Object.values(USERS).map(forge.canWrite))).toEqual([true, true, false]);
});

test('a tea whose caller dies before it has given the input opens nothing and empties nothing', async () => {
  const env = withScript(gitea.env, 'tea', `#!/bin/sh\nPATH='${gitea.env.PATH}' exec tea "$@" </dev/null\n`);
  const forge = await scene.open({ env });
  scene.repo.git('push', '--quiet', 'origin', 'work:more');
  const refused = { problem: { kind: 'refused' } };
  await expect(
    forge.createRequest('more', { title: 'More', body: '', base: 'main', draft: false }),
  ).rejects.toMatchObject(refused);
  await expect(forge.comment(1, 'Hello')).rejects.toMatchObject(refused);
  await forge.updateRequest(scene.request, { body: 'Because.' });
  expect(await scene.project.requests()).toMatchObject([{ title: 'Add it', body: 'Because.' }]);
});

test('a tea that is too old says so', async () => {
  const script = `#!/bin/sh\n[ "$1" = api ] && shift && set -- no-such-command\nPATH='${gitea.env.PATH}' exec tea "$@"\n`;
  const asking = (await scene.open({ env: withScript(gitea.env, 'tea', script) })).user();
  await expect(asking).rejects.toThrow('Install 0.12 or later');
});

test('reviews that are dismissed or not yet submitted are left out', async () => {
  const { api } = gitea.server;
  const { id } = await api(USERS.writer, 'POST', `${path}/pulls/1/reviews`, { event: 'REQUEST_CHANGES', body: 'No.' });
  await api(USERS.first, 'POST', `${path}/pulls/1/reviews/${id}/dismissals`, { message: 'Old.' });
  await api(USERS.stranger, 'POST', `${path}/pulls/1/reviews`, { event: 'PENDING', body: 'Not yet said.' });
  expect(await scene.forge.reviews(1)).toEqual([]);
});

test("asking for changes again, with no comments, does not hide its author's earlier ones", async () => {
  const { project, forge } = await withRequest(gitea);
  const comments = [{ path: 'a.txt', line: 1, body: 'Rename it.' }];
  await project.review(1, { by: 'writer', verdict: 'changes_requested', body: 'First', comments });
  await project.review(1, { by: 'writer', verdict: 'changes_requested', body: 'Second', comments: [] });
  expect((await forge.reviews(1)).map(({ body }) => body)).toEqual(['First', 'Second']);
});

// The tea that conda-forge has is 0.12. This script stands in for the `--data` of later ones.
const laterTea = () => `#!${process.execPath}
const args = process.argv.slice(2);
if (args.includes('--help')) console.log('--include --data');
else if (!args.includes('--data=@-')) {
  const env = { PATH: ${JSON.stringify(gitea.env.PATH)} };
  process.exitCode = require('child_process').spawnSync('tea', args, { env, stdio: 'inherit' }).status;
} else {
  const headers = { authorization: 'token ${gitea.token}', 'content-type': 'application/json' };
  const method = args.find((arg) => arg.startsWith('--method=')).split('=')[1];
  fetch('${gitea.url}/api/v1/' + args.at(-1), { method, headers, body: require('fs').readFileSync(0) }).then(async (reply) => {
    console.error('HTTP/1.1 ' + reply.status + '\\n');
    console.log(await reply.text());
  });
}`;

test('with a tea that takes JSON, a reply goes on the line, unless that would publish a review of the user', async () => {
  const { project } = scene;
  const forge = await scene.open({ env: withScript(gitea.env, 'tea', laterTea()) });
  const comments = [{ path: 'a.txt', line: 2, body: 'Why?' }];
  await project.review(1, { by: 'writer', verdict: 'commented', body: '', comments });
  const onLines = async () => (await forge.reviews(1)).flatMap((review) => review.comments);
  const apart = () => gitea.server.api(USERS.first, 'GET', `${path}/issues/1/comments`);
  const [asked] = await onLines();

  await forge.reply(1, asked, 'Done.');
  expect(await apart()).toEqual([]);
  await gitea.server.api(USERS.first, 'POST', `${path}/pulls/1/reviews`, { event: 'PENDING', body: 'Private.' });
  await forge.reply(1, asked, 'Again.');
  expect(await apart()).toMatchObject([{ body: expect.stringContaining('On a.txt, line 2:\n\nAgain.') }]);
  expect(await onLines()).toMatchObject(['Why?', 'Done.', 'Again.'].map((body) => ({ body, thread: asked.thread })));
});
