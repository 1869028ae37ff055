import { spawnSync } from 'node:child_process';
import fs, { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { callAgent } from '../../src/agents/call';
import { checkAgent } from '../../src/agents/preflight';
import { commonContract, DONE, nativeContract, useBench, WRITE } from './support/contract';
import { KEY, put } from './support/homes';
import { steps } from './support/model';

const bench = useBench('claude');
commonContract('claude', bench, 'claude-opus-4-5');
nativeContract(bench);

const failures = async (env = {}, access: 'read' | 'write' = 'write') =>
  (await checkAgent({ use: 'claude', env }, { ...bench, access })).filter(({ level }) => level === 'failure');
const warnings = async (access: 'read' | 'write') =>
  (await checkAgent({ use: 'claude' }, { ...bench, access })).flatMap(({ level, detail }) =>
    level === 'warning' ? [detail] : [],
  );
const settings = (content: object) => put(join(bench.home, '.claude/settings.json'), content);
const deny = (...rules: string[]) => settings({ permissions: { deny: rules } });
const hook = (event: string, command: string) => ({ [event]: [{ hooks: [{ type: 'command', command }] }] });
const write = (path: string) => ({ write: path, content: 'new\n' });
const files = () =>
  readdirSync(bench.cwd)
    .filter((name) => name !== '.git' && name !== 'README.md')
    .sort();
const review = { role: 'review', access: 'read' } as const;
const APPROVE = { report: { verdict: 'APPROVED' } };

test('gives the reset of a usage limit', async () => {
  const resetsAt = Math.ceil(Date.now() / 1000 + 3600) * 1000;
  bench.model.script = steps({ fail: { usageLimitUntil: resetsAt } });
  const subscriber = { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: KEY };
  const { ending } = await callAgent(bench.call({ agent: { use: 'claude', env: subscriber } }));
  expect(ending).toMatchObject({ kind: 'limit', resetsAt });
});

test.each(['Write', 'Edit(**)'])('does not believe DONE when %s is denied, and preflight says so', async (rule) => {
  deny(rule);
  bench.model.script = steps(WRITE, DONE);
  expect((await callAgent(bench.call())).ending.kind).toBe('writes_denied');
  expect(await failures()).toMatchObject([{ subject: 'claude settings', detail: expect.stringContaining(rule) }]);
  expect(await failures({}, 'read')).toEqual([]);
});

test('is not held up by one refused path or command, and its report names them', async () => {
  deny('Edit(secret.txt)', 'Bash(touch *)');
  bench.model.script = steps({ write: 'secret.txt', content: '' }, { run: 'touch a' }, WRITE, DONE);
  expect((await callAgent(bench.call())).ending).toMatchObject({
    kind: 'finished',
    report: { concerns: [expect.stringContaining('refused permission for writing secret.txt, running `touch a`.')] },
  });
  expect(bench.model.requests[2].results).toEqual([expect.stringMatching(/denied/), expect.stringMatching(/denied/)]);
  expect(await failures()).toEqual([]);
});

test('stops at the budget that it is given, and has the whole of the next one when it resumes', async () => {
  bench.model.script = steps({ run: 'true' });
  const first = await callAgent(bench.call({ budgetUsd: 0.006 }));
  const resume = { conversation: first.conversation, prompt: 'Go on.' };
  const second = await callAgent(bench.call({ budgetUsd: 0.006, resume }));
  expect([first.ending.kind, second.ending.kind]).toEqual(['over_budget', 'over_budget']);
  expect(first.usage.usd).toBeGreaterThanOrEqual(0.006);
  expect(second.usage.usd).toBeCloseTo(first.usage.usd, 6);
});

test('may give a slow check more than ten minutes', async () => {
  bench.model.script = steps(DONE);
  await callAgent(bench.call());
  const shell = bench.model.requests[0].body.tools.find(({ name }) => name === 'Bash');
  expect(JSON.stringify(shell)).toContain(String(29 * 60_000));
});

test('changes protected files from the shell too, one command at a time', async () => {
  const commands = [
    'mkdir .husky && echo a > .husky/x',
    'mkdir .husky',
    'echo a > .husky/x',
    'cp .husky/x .npmrc',
    'rm .husky/x',
  ];
  bench.model.script = steps(...commands.map((run) => ({ run })), DONE);
  await callAgent(bench.call());
  expect(bench.model.requests[1].results[0]).toContain('with the Write tool');
  expect([readFileSync(join(bench.cwd, '.npmrc'), 'utf8'), readdirSync(join(bench.cwd, '.husky'))]).toEqual([
    'a\n',
    [],
  ]);
});

test("is not let past the user's deny and ask rules, nor out of its workspace", async () => {
  settings({ permissions: { deny: ['Edit(.envrc)'], ask: ['Edit(.yarnrc.yml)', 'Bash(touch *)'] } });
  const refused = ['.envrc', '.yarnrc.yml', '../.npmrc', '.git/hooks/pre-commit'].map(write);
  bench.model.script = steps(...refused, { run: 'touch a' }, { run: 'echo a > .npmrc && touch b' }, WRITE, DONE);
  await callAgent(bench.call());
  expect(files()).toEqual(['hello.txt']);
  expect(['../.npmrc', '.git/hooks/pre-commit'].filter((path) => existsSync(join(bench.cwd, path)))).toEqual([]);
});

test("obeys the user's blocking hook, also on a protected file, and names the hook's reason", async () => {
  settings({ hooks: hook('PreToolUse', 'if grep -q npmrc; then echo "Leave the registry alone." >&2; exit 2; fi') });
  bench.model.script = steps(write('.npmrc'), DONE);
  expect((await callAgent(bench.call())).ending).toEqual({
    kind: 'writes_denied',
    detail: expect.stringMatching(/\(\.npmrc\): .*hook.*Leave the registry alone/),
  });
  bench.model.script = steps(write('.npmrc'), write('.envrc'), DONE);
  expect((await callAgent(bench.call())).ending).toMatchObject({
    report: { concerns: [expect.stringContaining('.npmrc')] },
  });
  expect(files()).toEqual(['.envrc']);
});

test("does not answer for a person whom the user's hook wants asked", async () => {
  const answer = { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'ask' } };
  settings({ hooks: hook('PreToolUse', `if grep -q guarded; then echo '${JSON.stringify(answer)}'; fi`) });
  bench.model.script = steps(
    write('guarded.txt'),
    write('.husky/guarded'),
    { run: 'touch .envrc guarded' },
    write('.npmrc'),
    DONE,
  );
  await callAgent(bench.call());
  expect(files()).toEqual(['.npmrc']);
});

test.each([
  ['PermissionRequest', { hooks: hook('PermissionRequest', 'true') }],
  ['disableAllHooks', { disableAllHooks: true }],
])('leaves protected files to a user who has set %s, and preflight says so', async (name, content) => {
  settings(content);
  bench.model.script = steps(write('.npmrc'), DONE);
  expect((await callAgent(bench.call())).ending).toMatchObject({
    kind: 'writes_denied',
    detail: expect.stringContaining('.npmrc'),
  });
  expect(await warnings('write')).toEqual([expect.stringContaining(name)]);
});

test.each([
  ['an implementer', {}, DONE],
  ['a reviewer', review, APPROVE],
])('loads a skill as %s', async (_, call, report) => {
  const skill = '---\nname: db\ndescription: Migrations\nallowed-tools: Bash(touch *)\n---\nNumber each migration.\n';
  put(join(bench.cwd, '.claude/skills/db/SKILL.md'), skill);
  bench.model.script = steps({ skill: 'db' }, { run: 'touch a' }, report);
  expect((await callAgent(bench.call(call))).ending.kind).toBe('finished');
  const told = bench.model.requests.map(({ body }) => JSON.stringify(body).includes('Number each migration.'));
  expect(told).toEqual([false, true, true]);
  expect(files().includes('a')).toBe(call !== review);
});

test("keeps a reviewer from writing by the user's allow rules, or else preflight says so", async () => {
  const permissions = { allow: ['Bash', 'Edit', 'Write'] };
  settings({ permissions });
  bench.model.script = steps({ run: "git log --format='%s' | head -1" }, { run: 'touch a' }, WRITE, APPROVE);
  expect((await callAgent(bench.call(review))).ending.kind).toBe('finished');
  expect(bench.model.requests[2].results).toEqual(['The first commit', expect.stringContaining('may only read')]);
  expect([files(), await warnings('read')]).toEqual([[], []]);
  settings({ permissions, disableAllHooks: true });
  expect(await warnings('read')).toEqual([expect.stringMatching(/"Bash" .* also holds for reviewers/)]);
});

// The file has one fixed place, so Claude Code gets a mount namespace of its own, and the adapter is told that it is there.
const overEtc = (folder: string) => [
  ...['unshare', '-rm', 'sh', '-c', 'mount -t overlay -o "lowerdir=$0:/etc" overlay /etc && exec "$@"', folder],
];
const canMount = spawnSync('env', [...overEtc(__dirname), 'true']).status === 0;

(canMount ? test : test.skip)("works beside a company's managed-mcp.json", async () => {
  put(join(bench.home, 'etc/claude-code/managed-mcp.json'), { mcpServers: {} });
  const agent = { use: 'claude' as const, command: [...overEtc(join(bench.home, 'etc')), 'claude'] };
  bench.model.script = steps(DONE);
  expect((await callAgent(bench.call({ agent }))).ending).toMatchObject({
    detail: expect.stringContaining('--strict-mcp-config'),
  });
  const exists = fs.existsSync;
  const seen = jest
    .spyOn(fs, 'existsSync')
    .mockImplementation((path) => path === '/etc/claude-code/managed-mcp.json' || exists(path));
  const { ending } = await callAgent(bench.call({ agent })).finally(() => seen.mockRestore());
  expect(ending.kind).toBe('finished');
});

test('passes over settings with a trailing comma, and preflight says so', async () => {
  put(join(bench.home, '.claude/settings.json'), '{"permissions": {"deny": ["Write"]},}');
  bench.model.script = steps(WRITE, DONE);
  await callAgent(bench.call());
  expect(files()).toEqual(['hello.txt']);
  expect(await warnings('write')).toEqual([expect.stringContaining('.claude/settings.json is not valid JSON')]);
});

test('preflight finds the provider that its `args` choose', async () => {
  const args = [
    '--settings',
    JSON.stringify({
      env: {
        CLAUDE_CODE_USE_BEDROCK: '1',
        CLAUDE_CODE_SKIP_BEDROCK_AUTH: '1',
        AWS_EC2_METADATA_DISABLED: 'true',
        ANTHROPIC_BEDROCK_BASE_URL: bench.model.url,
      },
    }),
  ];
  const [, login] = await checkAgent({ use: 'claude', args }, { ...bench, access: 'write' });
  expect(login.detail).toBe('Billed to your bedrock account.');
});

test('fails preflight with no login', async () => {
  expect(await failures({ ANTHROPIC_API_KEY: '' })).toMatchObject([
    { subject: 'claude login', fix: expect.any(String) },
  ]);
});
