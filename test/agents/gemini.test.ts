import { join } from 'node:path';
import { callAgent } from '../../src/agents/call';
import { checkAgent } from '../../src/agents/preflight';
import { commonContract, DONE, useBench } from './support/contract';
import { put } from './support/homes';
import { steps } from './support/model';

const bench = useBench('gemini');
commonContract('gemini', bench, 'gemini-2.5-flash-lite');

test('has no login without a key, and preflight says so', async () => {
  const agent = { use: 'gemini' as const, env: { GEMINI_API_KEY: '' } };
  expect((await callAgent(bench.call({ agent }))).ending.kind).toBe('no_login');
  put(join(bench.home, '.gemini/settings.json'), {});
  const [, login] = await checkAgent(agent, { ...bench, access: 'write' });
  expect(login).toMatchObject({ subject: 'gemini login', level: 'failure' });
});

test("preflight warns of a personal Google login, and not of a company's", async () => {
  put(join(bench.home, '.gemini/settings.json'), { security: { auth: { selectedType: 'oauth-personal' } } });
  const login = async (env = {}) => (await checkAgent({ use: 'gemini', env }, { ...bench, access: 'write' }))[1];
  expect(await login()).toMatchObject({ level: 'warning', fix: expect.stringMatching(/GEMINI_API_KEY.*Vertex/) });
  expect(await login({ GOOGLE_CLOUD_PROJECT: 'shop' })).toMatchObject({ level: 'ok' });
});

test("takes the project's settings and its key from .gemini/.env, as preflight says", async () => {
  put(join(bench.cwd, '.gemini/settings.json'), { model: { name: 'gemini-2.5-flash-lite' } });
  put(join(bench.cwd, '.gemini/.env'), `GEMINI_API_KEY=${bench.env.GEMINI_API_KEY}\r\n`);
  delete bench.env.GEMINI_API_KEY;
  bench.model.script = steps(DONE);
  expect((await callAgent(bench.call())).ending).toMatchObject({ kind: 'finished' });
  expect(bench.model.requests[0].url).toContain('gemini-2.5-flash-lite');
  const [, login] = await checkAgent({ use: 'gemini' }, { ...bench, access: 'write' });
  expect(login.detail).toBe('Billed to the account that GEMINI_API_KEY selects.');
});
