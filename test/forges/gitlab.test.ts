// What only GitLab and glab do.
import { glabConfig, startGitlab } from './support/gitlab';
import type { MockProject } from './support/mock-project';
import { type Scene, withRequest } from './support/scene';

let server: Awaited<ReturnType<typeof startGitlab>>;
let scene: Scene;
beforeAll(async () => (scene = await withRequest((server = await startGitlab()))));
afterAll(() => server?.close());

test.each<[string, (at: string) => [origin: string, known: string, settings: Record<string, string>]]>([
  ['a host that only the login tells', (at) => ['http://code.localhost', 'code.localhost', { api_host: at }]],
  ['a port in the login', (at) => [`http://${at}`, at, {}]],
  ['a port in api_host', (at) => [`http://${at}`, '127.0.0.1', { api_host: at }]],
  ['a subfolder', (at) => ['http://code.localhost/sub', 'code.localhost', { api_host: at, subfolder: 'sub' }]],
  ['a sub-path in api_host', (at) => ['http://code.localhost/sub', 'code.localhost', { api_host: `${at}/sub` }]],
])('%s', async (_, setUp) => {
  const [origin, known, settings] = setUp(new URL(server.url).host);
  const env = { ...server.env, GLAB_CONFIG_DIR: glabConfig(known, { ...settings, token: server.token }) };
  const forge = await scene.open({ env, remoteUrl: `${origin}/group/subgroup/project-1.git` });
  expect(await forge.readRequest(1)).toEqual(scene.request);
});

test('a job that may fail has not failed', async () => {
  const body = [{ id: 1, name: 'audit', status: 'failed', allow_failure: true }];
  const remove = server.intercept(() => ({ status: 200, body }));
  expect(await scene.forge.jobs(scene.commit).finally(remove)).toEqual([{ id: '1', name: 'audit', state: 'other' }]);
});

test('a pipeline on merged results counts for the tip that it merged, and not for a later one', async () => {
  const { forge, project, repo, commit } = await withRequest(server);
  await project.setJob(commit, { name: 'scan', state: 'passed', by: 'service' });
  await project.setJob((project as MockProject).tryMerge(1), { name: 'test', state: 'failed', log: 'FAIL' });
  const jobs = await forge.jobs(commit, 1);
  expect(jobs.map(({ name, state }) => `${name} ${state}`)).toEqual(['scan passed', 'test failed']);
  expect(await forge.logOf(jobs[1], commit)).toBe('FAIL');

  const later = repo.commit({ 'b.txt': '' });
  repo.git('push', '--quiet', 'origin', 'work');
  expect(await forge.jobs(later, 1)).toEqual([]);
});

test.each([
  [['requested changes'], ['changes_requested']],
  [['requested changes', 'approved this merge request'], ['approved']],
  [['approved this merge request', 'unapproved this merge request'], []],
  [['requested changes', 'requested review from @a.b and removed review request for @bo'], ['changes_requested']],
  [['requested changes', 'removed review request for @bo, @a.b, and @cy'], []],
])('the notes %j of someone who is not among the reviewers give %j', async (noted, verdicts) => {
  const body = ['Not yet.', ...noted].map((text, id) => ({
    ...{ id: String(id), individual_note: true },
    notes: [{ id: id + 1, author: { id: 9, username: 'a.b' }, body: text, system: id > 0 }],
  }));
  const remove = server.intercept(({ path }) => (path.endsWith('/discussions') ? { status: 200, body } : undefined));
  expect((await scene.forge.reviews(1).finally(remove)).map(({ verdict }) => verdict)).toEqual(verdicts);
});
