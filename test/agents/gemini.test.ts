import { join } from 'node:path';
import { callAgent } from '../../src/agents/call';
import { checkAgent } from '../../src/agents/preflight';
import { commonContract, useBench } from './support/contract';
import { put } from './support/homes';

const bench = useBench('gemini');
commonContract('gemini', bench, 'gemini-2.5-flash-lite');

test('has no login without a key, and preflight says so', async () => {
  const agent = { use: 'gemini' as const, env: { GEMINI_API_KEY: '' } };
  expect((await callAgent(bench.call({ agent }))).ending.kind).toBe('no_login');
  put(join(bench.home, '.gemini/settings.json'), {});
  const [, login] = await checkAgent(agent, { ...bench, access: 'write' });
  expect(login).toMatchObject({ subject: 'gemini login', level: 'failure' });
});
