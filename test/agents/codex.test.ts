import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { callAgent } from '../../src/agents/call';
import { checkAgent } from '../../src/agents/preflight';
import { commonContract, DONE, nativeContract, useBench, WRITE } from './support/contract';
import { KEY, put } from './support/homes';
import { steps } from './support/model';

const bench = useBench('codex');
commonContract('codex', bench, 'gpt-5.5');
nativeContract(bench);

test.each([1, 50])('gives the reset of a usage limit %d hours ahead, to the minute', async (hours) => {
  const usageLimitUntil = Math.ceil(Date.now() / 1000 + hours * 3600) * 1000;
  bench.model.script = steps({ fail: { usageLimitUntil } });
  const { ending } = await callAgent(bench.call());
  expect(ending).toMatchObject({ kind: 'limit', resetsAt: (Math.floor(usageLimitUntil / 60_000) + 1) * 60_000 });
});

test('does not believe DONE when the sandbox refused the edits', async () => {
  bench.model.script = steps(WRITE, DONE);
  const { ending } = await callAgent(bench.call({ agent: { use: 'codex', args: ['-s', 'read-only'] } }));
  expect(ending.kind).toBe('writes_denied');
});

test('lets its commands listen on loopback, and hides its key from them', async () => {
  const listen = `node -e "net.createServer().listen(0, '127.0.0.1', () => process.exit(42))"`;
  bench.model.script = steps({ run: `${listen}; echo "exit $?, key '$CODEX_API_KEY'"` }, DONE);
  await callAgent(bench.call());
  expect(bench.model.requests[1].results[0]).toContain("exit 42, key ''");
});

test('fails preflight until it is logged in, and then shows no part of the key', async () => {
  put(join(bench.home, '.codex/config.toml'), '');
  const login = async () =>
    (await checkAgent({ use: 'codex', env: { CODEX_API_KEY: '' } }, { ...bench, access: 'write' }))[1];
  expect(await login()).toMatchObject({ subject: 'codex login', level: 'failure' });
  execFileSync(join(bench.home, 'bin/codex'), ['login', '--with-api-key'], {
    env: bench.env,
    input: KEY,
    stdio: 'pipe',
  });
  expect(await login()).toMatchObject({ level: 'ok', detail: 'Billed to the API key that it has stored.' });
});
