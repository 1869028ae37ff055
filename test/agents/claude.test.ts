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
const deny = (...rules: string[]) => put(join(bench.home, '.claude/settings.json'), { permissions: { deny: rules } });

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

test('is not held up by one refused path or command', async () => {
  deny('Edit(secret.txt)', 'Bash(touch *)');
  bench.model.script = steps({ write: 'secret.txt', content: '' }, { run: 'touch a' }, WRITE, DONE);
  expect((await callAgent(bench.call())).ending.kind).toBe('finished');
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

test("runs none of the repository's hooks", async () => {
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] };
  put(join(bench.cwd, '.claude/settings.json'), { hooks });
  bench.model.script = steps({ run: 'ls' }, DONE);
  await callAgent(bench.call());
  expect(bench.model.requests[1].results).toEqual(['README.md']);
});

test('fails preflight with no login', async () => {
  expect(await failures({ ANTHROPIC_API_KEY: '' })).toMatchObject([
    { subject: 'claude login', fix: expect.any(String) },
  ]);
});
