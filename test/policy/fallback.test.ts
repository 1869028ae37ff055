import { agentNames } from '../../src/policy/agents';
import { holdsIn } from '../../src/policy/run/internal-signals';
import { nodesToStart } from '../../src/policy/run/scheduler';
import { statusOf } from '../../src/policy/run/status-of';
import { asAssigned, assign } from '../../src/policy/work/assignment';
import { afterImplementing } from '../../src/policy/work/implement';
import { implementInput } from '../../src/policy/work/inputs';
import { newWork } from '../../src/policy/work/work';
import { withFallbacks } from '../../src/store/config';
import { apply, call, graphOf, nextOf, saved, send, stateOf, taskFor } from './support';

const HOUR = 3_600_000;
const START = { kind: 'start' } as const;
const agent = { use: 'claude', fallback: { use: 'codex', fallback: 'gemini' } };
const chain = { agent: 'claude', fallbacks: ['codex', 'gemini'] };
const free = { budget: {}, heldAgents: [] };
const task = taskFor({ agent });

/** Makes the next call at `now`, and has it end so. */
function called(work, ending: object, { now = 0, of = task, conversation = undefined } = {}) {
  const assignment: any = assign(chain, free, work, now);
  const result = { call: call({ agent: assignment.agent, endedAt: now }), saved: saved(), changedFiles: true };
  const ended: any = { ...result, conversation, ending: { detail: 'Why.', ...ending } };
  return afterImplementing(of, work, START, asAssigned(ended, assignment));
}
const nextAgent = (work, now = 0) => {
  const assignment = assign(chain, free, work, now);
  return assignment.kind === 'call' ? assignment.agent : assignment.kind;
};

test.each([
  [{ kind: 'limit', resetsAt: HOUR }, HOUR],
  [{ kind: 'limit' }, 60_000],
  [{ kind: 'outage' }, 60_000],
  [{ kind: 'no_credit' }, 900_000],
])('after %j the call goes to the fallback at once, and returns at %i', (ending, until) => {
  const work = called(newWork(), ending);
  expect([nextOf(work), work.attempts.retries]).toEqual(['start', 0]);
  expect([nextAgent(work), nextAgent(work, until - 1), nextAgent(work, until)]).toEqual(['codex', 'codex', 'claude']);
});

test.each(['died', 'timed_out', 'invalid_report'])('an agent that %s is tried again itself', (kind) =>
  expect(nextAgent(called(newWork(), { kind }))).toBe('claude'),
);

test('the node waits only when the whole chain is held back', () => {
  const limit = { kind: 'limit', resetsAt: HOUR };
  const twice = called(called(newWork(), limit), { kind: 'outage' });
  expect([nextAgent(twice), nextAgent(called(twice, limit))]).toEqual(['gemini', 'wait']);
  expect(twice.account.calls.map(({ fallbackFor }) => fallbackFor)).toEqual([undefined, 'claude']);
});

test('a person is asked once no agent has credit, but not while one only waits for its reset', () => {
  const broke = { kind: 'no_credit' };
  const twice = called(called(newWork(), broke), broke);
  expect(called(twice, broke).next).toMatchObject({
    gate: 'blocked',
    question: expect.stringMatching(/claude, codex/),
  });
  expect(nextAgent(called(twice, { kind: 'limit' }))).toBe('wait');
});

test('a node that is not idempotent goes to no fallback without a person', () => {
  const work = called(newWork(), { kind: 'limit' }, { of: taskFor({ agent, idempotent: false }) });
  expect([nextOf(work), nextAgent(work)]).toEqual(['blocked gate', 'codex']);
});

test("no agent resumes another's conversation, nor its own once another has worked", () => {
  const conversation = { id: 'c', total: { usd: null, tokens: null } };
  const resumed = (work, now) => implementInput(task, work, START, assign(chain, free, work, now) as any).conversation;
  const held = called(newWork(), { kind: 'limit', resetsAt: HOUR }, { conversation });
  expect([resumed(held, 0), resumed(held, HOUR)]).toEqual([undefined, conversation]);
  expect(resumed(called(held, { kind: 'died' }), HOUR)).toBeUndefined();
});

describe('in the run', () => {
  const hold = (name: string, more = {}) => ({ agent: name, reason: 'limit', until: HOUR, ...more });
  const state = stateOf({ nodes: { a: { agent } } });
  const held = (...holds) => apply(state, { kind: 'held', holds });

  test('a node starts while any of its agents is free', () => {
    expect(nodesToStart(held(hold('claude'), hold('codex')), 1)).toEqual(['a']);
    expect(nodesToStart(held(hold('claude'), hold('codex'), hold('gemini')), 1)).toEqual([]);
  });

  test('`retry` lifts the holds for a lack of credit, and no others', () => {
    const work = [{ kind: 'no_credit' }, { kind: 'no_credit' }, { kind: 'no_credit' }].reduce(
      (before, ending) => called(before, ending),
      newWork(),
    );
    const gated = apply(held(hold('other')), { kind: 'started', node: 'a' }, { kind: 'returned', node: 'a', work });
    expect(statusOf(gated).waits.map((wait) => wait.agent)).toEqual(['other', 'claude', 'codex']);
    const retried = send(gated, 'decide', { gate: 'a/1', action: 'retry' });
    expect(statusOf(retried).waits.map((wait) => wait.agent)).toEqual(['other']);
    expect(nextAgent(retried.nodes[0].work)).toBe('claude');
  });

  test.each([
    [null],
    ['x'],
    [[null]],
    [[{ agent: 'a' }]],
    [[hold('a', { until: 'soon' })]],
    [[hold('a', { use: {} })]],
  ])('a hold signal of %j is ignored', (value) => expect(holdsIn(value, 0)).toEqual([]));

  test('a hold that a person sends lasts a day at most', () =>
    expect(holdsIn([hold('a', { until: 1e300 })], 0)[0].until).toBe(24 * HOUR));
});

test('agents of one kind with other settings have other names, and equal ones share theirs', () => {
  const second = { use: 'claude', env: { CLAUDE_CONFIG_DIR: '/second' } } as const;
  const opus = { use: 'claude', models: { capable: 'opus' } } as const;
  const graph = graphOf({ nodes: { a: { agent: { use: 'claude', args: ['-x'], fallback: 'claude' } } } });
  const nameOf = agentNames({ graph, agents: { implementer: { use: 'claude', fallback: second }, reviewer: opus } });
  expect([{ use: 'claude', silence: 5 } as const, second, opus, graph.nodes[0].agent].map(nameOf)).toEqual([
    'claude',
    'claude (fallback)',
    'claude (reviewer)',
    'claude (node a)',
  ]);
});

test("the config's fallbacks apply by kind, keep their keys out of the plan, and never go round in a circle", () => {
  const config: any = {
    agents: { claude: { fallback: { use: 'codex', env: { KEY: 'k' } } }, codex: { fallback: { use: 'claude' } } },
  };
  expect(withFallbacks({ use: 'claude' }, config)).toEqual({
    use: 'claude',
    fallback: { use: 'codex', envOf: 'claude.fallback' },
  });
  expect(withFallbacks({ use: 'claude', fallback: { use: 'gemini' } }, config).fallback).toEqual({ use: 'gemini' });
});

test.each([
  [{ use: 'claude', fallback: 'gpt' }, /fallback must be one of claude/],
  [{ use: 'claude', fallback: { use: 'command' } }, /fallback needs a command/],
  [{ use: 'claude', fallback: { use: 'codex', modles: {} } }, /Unknown key "modles"/],
  [{ use: 'claude', fallback: ['codex', 'gemini'] }, /fallback/],
  [[1, 2, 3, 4, 5, 6].reduce((fallback) => ({ use: 'claude', fallback }), 'codex' as any), /more than 5 fallbacks/],
])('the agent %j is refused', (written, message) =>
  expect(() => graphOf({ nodes: { a: { agent: written } } })).toThrow(message),
);

describe('a chain of fallbacks', () => {
  const again = { use: 'claude', silence: 5 };
  const toCodex = { ...again, fallback: { use: 'codex' } };
  test.each<any>([
    ['in the graph', { use: 'claude', fallback: toCodex }, {}],
    ['in the config', { use: 'claude' }, { claude: { fallback: toCodex } }],
    ["before the config's", { use: 'claude', fallback: again }, { claude: { fallback: { use: 'codex' } } }],
  ])('goes on past a repeat %s', (_, spec, agents) =>
    expect(withFallbacks(spec, { agents })).toEqual({ use: 'claude', fallback: { use: 'codex' } }),
  );

  test('that the config makes too long is refused', () => {
    const six = [...'abcde'].reduce((fallback, arg) => ({ use: 'codex', args: [arg], fallback }), again as any);
    const agents: any = { claude: { fallback: { use: 'gemini' } } };
    expect(() => withFallbacks(six, { agents })).toThrow(/config.yaml, codex has more than 5 fallbacks/);
  });
});
