import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callAgent } from '../../src/agents/call';
import { checkAgent } from '../../src/agents/preflight';
import { defaultAgent } from '../../src/agents/registry';
import { tempDir } from '../support/repo';
import { callOf } from './support';

const script = (text: string, rest = {}) => ({ use: 'command' as const, command: ['sh', '-c', text], ...rest });
const report = (fields: object) => `echo '${JSON.stringify(fields)}' > "$EXECGRAPH_REPORT"`;
const BLOCKED = report({ status: 'BLOCKED' });

test.each([
  ['true', { kind: 'finished', report: { status: 'DONE' } }],
  ['echo broke >&2; exit 3', { kind: 'died', detail: 'The agent exited with code 3: broke' }],
  ['kill -9 $$', { kind: 'died', detail: expect.stringContaining('SIGKILL') }],
  [`${BLOCKED}; exit 1`, { kind: 'finished', report: { status: 'BLOCKED' } }],
  [`${BLOCKED}; kill -9 $$`, { kind: 'finished', report: { status: 'BLOCKED' } }],
  ['echo "{" > "$EXECGRAPH_REPORT"', { kind: 'invalid_report' }],
  ['echo "{" > "$EXECGRAPH_REPORT"; exit 1', { kind: 'died' }],
  ['head -c 20000000 /dev/zero > "$EXECGRAPH_REPORT"', { detail: 'The report is over the limit of 1 MB' }],
  ['mkfifo "$EXECGRAPH_REPORT"', { kind: 'invalid_report' }],
  [`${report({ ending: 'Outage', detail: 'Down.' })}; exit 1`, { kind: 'outage', detail: 'Down.' }],
  [report({ ending: 'limit', resets_at: '2030-01-01T00:00:00Z' }), { kind: 'limit', resetsAt: Date.UTC(2030, 0) }],
  [
    report({ ending: 'limit', resets_at: 'in 5' }),
    { kind: 'limit', detail: expect.stringContaining('not an ISO 8601') },
  ],
  [report({ ending: 'tired' }), { kind: 'invalid_report', detail: expect.stringContaining('no_credit') }],
  [report({ status: 'DONE', usage: { usd: '2' } }), { kind: 'invalid_report', detail: expect.stringMatching(/usd/) }],
])('an implementer that runs `%s`', async (text, ending) => {
  expect((await callAgent(callOf(script(text)))).ending).toMatchObject(ending);
});

test('a reviewer that writes no report has not answered', async () => {
  const { ending } = await callAgent(callOf(script('true'), { role: 'review', access: 'read' }));
  expect(ending.kind).toBe('invalid_report');
});

test.each([
  ['timed_out', callOf(script('sleep 100'), { timeoutMs: 200 })],
  ['silent', callOf(script('sleep 100', { silence: 200 }))],
  ['no_program', callOf({ use: 'command', command: ['./absent'] })],
])('it can end as %s', async (kind, call) => {
  expect((await callAgent(call)).ending.kind).toBe(kind);
});

test('it gets the whole prompt, its arguments and its variables, and is run once', async () => {
  const prompt = `${'x'.repeat(1024 * 1024)} $(touch no)`;
  const agent = script('cat > prompt; printf >> calls "%s|" "$EXECGRAPH_ROLE" "$EXECGRAPH_TIER" "$MINE"', {
    args: ['two words'],
    env: { MINE: 'mine' },
  });
  const resume = { conversation: { id: 'c', total: { usd: 1, tokens: 1 } }, prompt: 'Short.' };
  const call = callOf(agent, { prompt, resume, tier: 'capable' });
  const result = await callAgent(call);
  expect(await callAgent(call)).toEqual(result);
  expect(result.conversation).toBeUndefined();
  expect(result.usage).toEqual({ usd: null, tokens: null });
  expect(readFileSync(join(call.cwd, 'prompt'), 'utf8').startsWith(prompt)).toBe(true);
  expect(readFileSync(join(call.cwd, 'calls'), 'utf8')).toBe('implement|capable|mine|two words|');
});

test('it may report what it used', async () => {
  const { usage } = await callAgent(callOf(script(report({ status: 'DONE', usage: { usd: 0.5 } }))));
  expect(usage).toEqual({ usd: 0.5, tokens: null });
});

test.each([
  'echo "key $MY_KEY" >&2; exit 1',
  `printf '{"status":"DONE","concerns":["key %s"]}' "$MY_KEY" > "$EXECGRAPH_REPORT"`,
  `printf '{"ending":"no_login","detail":"key %s"}' "$MY_KEY" > "$EXECGRAPH_REPORT"`,
  'echo "key $MY_KEY" > "$EXECGRAPH_REPORT"',
])('a secret stays out of the result of `%s`', async (text) => {
  const result = await callAgent(callOf(script(text, { env: { MY_KEY: 'planted-7d41' } })));
  expect(JSON.stringify(result)).toContain('key [$MY_KEY]');
});

describe('finding programs', () => {
  const cwd = tempDir();
  for (const name of ['agent', 'codex', 'gemini'])
    writeFileSync(join(cwd, name), '#!/bin/sh\n: > ran', { mode: 0o755 });
  writeFileSync(join(cwd, 'claude'), 'Not executable.');

  test.each([
    [{ use: 'command', command: ['./agent'] }, 'ok'],
    [{ use: 'acp', command: ['./agent'] }, 'ok'],
    [{ use: 'command', command: ['agent'] }, 'failure'],
    [{ use: 'command', command: ['./claude'] }, 'failure'],
    [{ use: 'command' }, 'failure'],
    [{ use: 'claude' }, 'failure'],
  ])('preflight of %j is %s, and runs nothing', async (spec: any, level) => {
    const found = await checkAgent(spec, { cwd, env: { PATH: tempDir() }, access: 'write' });
    expect(found).toMatchObject([{ level, ...(level === 'failure' && { fix: expect.any(String) }) }]);
    expect(existsSync(join(cwd, 'ran'))).toBe(false);
  });

  test('the default agent is the first supported one on PATH', () => {
    expect(defaultAgent({ PATH: cwd })).toBe('codex');
    expect(defaultAgent({ PATH: tempDir() })).toBeUndefined();
  });
});
