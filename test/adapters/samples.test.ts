// The reading of what the real agents printed.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { endingOf } from '../../src/agents/ending';
import { providerFailure } from '../../src/agents/failures';
import { readableLines } from '../../src/agents/readable';
import { ADAPTERS } from '../../src/agents/registry';
import { usageOfCall } from '../../src/agents/usage';

const textOf = (name: string): string => {
  const file = join(__dirname, 'fixtures', name);
  return existsSync(file) ? readFileSync(file, 'utf8') : '';
};
const linesOf = (sample: string) => textOf(`${sample}.jsonl`).split('\n').filter(Boolean);
const agentOf = (sample: string) => sample.split('-')[0];
const exited = (code: number) => ({ kind: 'exited', code });

async function replay(sample: string, how, { keep = Infinity, access = 'write', resumed = undefined }: any = {}) {
  const end = { startedAt: 0, endedAt: new Date(2026, 11, 25, 12, 5).getTime(), ...how };
  const stderr = textOf(`${sample}.stderr`);
  const events = Readable.from(
    linesOf(sample)
      .slice(0, keep)
      .map((line) => JSON.parse(line)),
  );
  const reading = await ADAPTERS[agentOf(sample)].read({ role: 'implement', cwd: '/workspace', end, stderr, events });
  const ending = endingOf({ role: 'implement', access, end, stderr, reading, redact: String });
  return { ending, unresumable: reading.unresumable, ...usageOfCall(reading, resumed) };
}

test.each([
  ['claude-edit', 0, { kind: 'finished', report: { status: 'DONE', summary: 'Wrote it.', concerns: [] } }],
  ['claude-401', 1, { kind: 'no_login' }],
  ['claude-no-login', 1, { kind: 'no_login' }],
  ['claude-429', 1, { kind: 'limit' }],
  ['claude-usage-limit', 1, { kind: 'limit', resetsAt: 1798203895000 }],
  ['claude-no-credit', 1, { kind: 'no_credit' }],
  ['claude-500', 1, { kind: 'outage' }],
  ['claude-refused', 1, { kind: 'outage' }],
  ['claude-budget', 1, { kind: 'over_budget' }],
  ['claude-denied', 0, { kind: 'writes_denied' }],
  ['claude-ask', 0, { kind: 'writes_denied' }],
  ['claude-malformed', 1, { kind: 'invalid_report' }],
  ['claude-prose', 0, { kind: 'invalid_report' }],
  ['codex-edit', 0, { kind: 'finished', report: { status: 'DONE' } }],
  ['codex-401', 1, { kind: 'no_login' }],
  ['codex-429', 1, { kind: 'limit' }],
  ['codex-usage-limit', 1, { kind: 'limit', resetsAt: new Date(2026, 11, 25, 13, 6).getTime() }],
  ['codex-weekly-limit', 1, { kind: 'limit', resetsAt: new Date(2026, 11, 27, 14, 6).getTime() }],
  ['codex-no-credit', 1, { kind: 'no_credit' }],
  ['codex-500', 1, { kind: 'outage' }],
  ['codex-refused', 1, { kind: 'outage' }],
  ['codex-denied', 0, { kind: 'writes_denied' }],
  ['codex-prose', 0, { kind: 'invalid_report' }],
  ['gemini-edit', 0, { kind: 'finished', report: { status: 'DONE' } }],
  ['gemini-401', 1, { kind: 'no_login' }],
  ['gemini-no-login', 1, { kind: 'no_login' }],
  ['gemini-429', 1, { kind: 'limit' }],
  ['gemini-500', 1, { kind: 'outage' }],
  ['opencode-401', 1, { kind: 'no_login' }],
  ['opencode-429', 1, { kind: 'limit' }],
  ['opencode-500', 1, { kind: 'outage' }],
])('%s, exit %d: %j', async (sample, code, ending) => {
  expect(await replay(sample, exited(code))).toMatchObject({ ending });
});

test.each([
  [{ status: 'DONE', summary: 'All well.' }, []],
  [{ status: 'DONE_WITH_CONCERNS', summary: 'It is slow.' }, ['It is slow.']],
  [{ status: 'DONE_WITH_CONCERNS', summary: 'Done.', concerns: ['It is slow.'] }, ['It is slow.']],
])('what was refused joins the concerns of %j', (report, own) => {
  const reading = { report: JSON.stringify(report), refused: ['writing .envrc'] };
  const call: any = { role: 'implement', access: 'write', end: exited(0), stderr: '', reading, redact: String };
  expect(endingOf(call)).toMatchObject({ report: { concerns: [expect.stringContaining('writing .envrc'), ...own] } });
});

test.each(['claude', 'codex', 'gemini', 'opencode'])('%s says when a conversation is unknown', async (agent) => {
  expect((await replay(`${agent}-unknown-conversation`, exited(1))).unresumable).toBe(true);
  expect((await replay(`${agent}-401`, exited(1))).unresumable).toBe(false);
});

test.each(['claude', 'codex'])('a refused edit does not spoil a reading call to %s', async (agent) => {
  expect((await replay(`${agent}-denied`, exited(0), { access: 'read' })).ending.kind).toBe('finished');
});

describe.each([
  [{ kind: 'lost' }, 'lost'],
  [{ kind: 'stopped' }, 'lost'],
  [{ kind: 'timed_out' }, 'timed_out'],
  [{ kind: 'silent' }, 'silent'],
  [{ kind: 'signalled', signal: 'SIGKILL' }, 'died'],
  [exited(143), 'died'],
])('after %j', (end, kind) => {
  test.each(['claude-edit', 'codex-edit', 'gemini-edit'])('%s keeps its conversation, and a report', async (sample) => {
    expect(await replay(sample, end, { keep: 3 })).toMatchObject({
      ending: { kind },
      conversation: { id: expect.any(String) },
      usage: { usd: null, tokens: null },
    });
    expect((await replay(sample, end)).ending.kind).toBe('finished');
  });
});

test("Claude Code's report stands before its result is printed; a remark of Codex's does not", async () => {
  expect((await replay('claude-edit', { kind: 'lost' }, { keep: -1 })).ending.kind).toBe('finished');
  expect((await replay('codex-edit', { kind: 'lost' }, { keep: -1 })).ending.kind).toBe('lost');
});

test.each([
  ['claude', { usd: expect.closeTo(0.0025, 6), tokens: 1050 }],
  ['codex', { usd: null, tokens: 1050 }],
  ['gemini', { usd: null, tokens: 1050 }],
])('a resumed call to %s counts only itself, also after one that was lost', async (agent, usage) => {
  const first = await replay(`${agent}-edit`, exited(0));
  expect(first.usage.tokens).toBe(3150);
  const lost = await replay(`${agent}-edit`, { kind: 'lost' }, { keep: 0, resumed: first.conversation });
  expect(lost.conversation).toEqual(first.conversation);
  expect((await replay(`${agent}-resume`, exited(0), { resumed: lost.conversation })).usage).toEqual(usage);
});

test("opencode's tokens are unknown, since it gives only the last request's", async () => {
  expect((await replay('opencode-resume', exited(0))).usage.tokens).toBeNull();
});

test.each([
  ['unexpected status 404 Not Found, url: http://localhost:500/v1, request id: 429', undefined, 'died'],
  ['unexpected status 503 Service Unavailable', undefined, 'outage'],
  ['Your access token could not be refreshed. Please log out and sign in again.', undefined, 'no_login'],
  ['API key not valid.', 400, 'no_login'],
  ['insufficient_quota', 429, 'no_credit'],
  ['The quota service is down', 503, 'outage'],
  ['The context window is full', undefined, 'died'],
])('the provider says %j with status %s: %s', (message, status, kind) => {
  expect(providerFailure(message, status)).toEqual({ kind, detail: message });
});

describe('readable lines', () => {
  test.each(['claude-edit', 'codex-edit', 'gemini-edit'])('%s', (sample) => {
    expect(linesOf(sample).flatMap((line) => readableLines(agentOf(sample), line))).toEqual([
      expect.stringMatching(/^\[edits\] .*hello\.txt$/),
      expect.stringMatching(/^\[runs\] .*echo ran/),
      expect.stringContaining('Wrote it.'),
      expect.stringMatching(/^\[ends\] /),
    ]);
  });

  test('a file in the workspace is named from its root', () => {
    const changes = ['/my "work"/src/a.ts', '/my "work" too/b.ts'].map((path) => ({ path }));
    const line = JSON.stringify({ type: 'item.completed', item: { type: 'file_change', changes } });
    expect(readableLines('codex', line, '/my "work"')).toEqual(['[edits] src/a.ts', '[edits] /my "work" too/b.ts']);
  });

  test.each([
    ['command', '{"type":"result"}', ['{"type":"result"}']],
    ['constructor', 'text', ['text']],
    ['claude', '{"type":"assistant","mess…', ['{"type":"assistant","mess…']],
    ['claude', '{"type":"assistant","message":{"content":[null,7]}}', []],
    ['codex', '{"type":"from the future"}', []],
  ])('%s: %s', (agent, line, lines) => {
    expect(readableLines(agent, line)).toEqual(lines);
  });
});
