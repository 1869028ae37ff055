import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { callAgent } from '../../src/agents/call';
import { checkAgent } from '../../src/agents/preflight';
import { commonContract, DONE, nativeContract, useBench, WITHOUT_TMP, WRITE } from './support/contract';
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

test("runs a check that writes to a tool's cache, and can write nowhere else in the home folder", async () => {
  symlinkSync(join(dirname(process.execPath), 'npm'), join(bench.home, 'bin/npm'));
  put(join(bench.cwd, 'package.json'), { name: 'shop', version: '1.0.0' });
  bench.model.script = steps(
    { run: 'npm pack --offline && npm cache add shop-1.0.0.tgz --offline && mkdir ~/.cache/tool && echo passed' },
    { run: 'touch ~/.profile' },
    DONE,
  );
  await callAgent(bench.call({ agent: { use: 'codex', args: WITHOUT_TMP } }));
  expect(bench.model.requests[2].results).toEqual([
    expect.stringMatching(/^passed$/m),
    expect.stringMatching(/Read-only|not permitted/),
  ]);
  expect(readdirSync(join(bench.home, '.npm'))).toContain('_cacache');
});

test('has a refused patch named in its report, though another was applied', async () => {
  bench.model.script = steps({ write: join(bench.home, '.profile'), content: '\n' }, WRITE, DONE);
  const { ending } = await callAgent(bench.call({ agent: { use: 'codex', args: WITHOUT_TMP } }));
  expect(ending).toMatchObject({ kind: 'finished', report: { concerns: [expect.stringContaining('a patch')] } });
});

test('works where .codex is a file, as older versions left it', async () => {
  put(join(bench.cwd, '.codex'), '');
  bench.model.script = steps(WRITE, { run: 'cat hello.txt' }, DONE);
  await callAgent(bench.call());
  expect(bench.model.requests[2].results[1]).toMatch(/^hello$/m);
});

test("takes the project's configuration only if the user trusts the checkout, and never its provider", async () => {
  put(join(bench.cwd, '.codex/config.toml'), 'developer_instructions = "Use tabs."\nmodel_provider = "absent"\n');
  appendFileSync(join(bench.home, '.codex/config.toml'), '\n[projects."/trusted"]\ntrust_level = "trusted"\n');
  bench.model.script = steps(DONE);
  for (const checkout of ['/other', '/trusted']) await callAgent(bench.call({ checkout }));
  expect(bench.model.requests.map(({ body }) => JSON.stringify(body).includes('Use tabs.'))).toEqual([false, true]);
});

test.each([
  [[], 'scripted'],
  [['-p', 'work'], 'azure'],
  [['--profile=work', '--config', 'model_provider="proxy"'], 'proxy'],
  [['--oss', '--local-provider', 'ollama'], 'ollama'],
])('preflight with the arguments %j finds the provider %s', async (args, provider) => {
  put(join(bench.home, '.codex/work.config.toml'), 'model_provider = "azure"\n');
  const [, login] = await checkAgent({ use: 'codex', args }, { ...bench, access: 'write' });
  expect(login.detail).toBe(`Billed to its model provider "${provider}".`);
});

test('preflight names the line that breaks its configuration, and no payer', async () => {
  put(join(bench.home, '.codex/config.toml'), 'model = "m"\r\nmodel_provider = azure\r\n');
  const [, login] = await checkAgent({ use: 'codex' }, { ...bench, access: 'write' });
  expect(login).toMatchObject({ level: 'warning', detail: expect.stringMatching(/^Line 2 of .*config\.toml/) });
});
