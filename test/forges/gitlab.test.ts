// The ways in which a GitLab of one's own is known to glab.
import { glabConfig, startGitlab } from './support/gitlab';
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
