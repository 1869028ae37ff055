import { nodeOf } from '../../src/policy/run/state';
import { statusOf } from '../../src/policy/run/status-of';
import { toldTo } from '../../src/policy/run/tell';
import { implementInput } from '../../src/policy/work/inputs';
import { afterHearing, afterInterruption, mustInterrupt, sendBackIfTold } from '../../src/policy/work/messages';
import { gate, halted, implement, newWork } from '../../src/policy/work/work';
import { apply, call, finished, nextOf, outlineFor, saved, send, stateOf, taskFor } from './support';

const started = { kind: 'started', node: 'a' };
const returned = (work) => ({ kind: 'returned', node: 'a', work });
const LAND = finished({ next: { kind: 'land' } });
const WAIT = halted(newWork(), { kind: 'wait', agent: 'claude' });
const one = (node = {}) => stateOf({ nodes: { a: node, b: {} } });
const ignored = (state) => state.receipts.at(-1).ignored;
const MESSAGE = { number: 1, text: 'Hi.', nodes: ['a'] };
const tell = (state) => send(state, 'tell', { node: 'a', text: ' Hi. ' });

test.each([
  ['has not started', []],
  ['is working', [started]],
  ['waits for a limit', [started, returned(WAIT)]],
  ['is at a gate', [started, returned(halted(finished(), gate('manual', '?')))]],
])('a message to a node that %s is kept for it, and for no other', (_, events) => {
  const before = apply(one(), ...events);
  const state = tell(before);
  expect([toldTo(state, 'a').messages, toldTo(state, 'b').messages]).toEqual([[MESSAGE], []]);
  expect([state.gates, state.receipts.at(-1)]).toMatchObject([before.gates, { action: 'tell', text: 'Hi.' }]);
});

test.each([
  ['is landing', () => apply(one(), started, returned(LAND))],
  ['already done', () => one({ state: 'done' })],
  ['was cut', () => send(apply(one(), started), 'decide', { action: 'cut', node: 'a' })],
  ['the limit', () => Array.from({ length: 20 }).reduce(tell, one())],
])('a message is refused: %s', (why, before) => expect(ignored(tell(before()))).toContain(why));

test.each([[{ node: 'a' }], [{ text: 'Hi.' }], [{ node: 'a', all: true, text: 'Hi.' }], [{ node: 'a', text: ' ' }]])(
  'the signal %j is malformed',
  (payload) => expect(ignored(send(one(), 'tell', payload))).toContain('malformed'),
);

test('work that returns to land without having heard a message goes back, and lands once it has', () => {
  const state = apply(tell(apply(one(), started)), returned(LAND));
  expect([state.train, nextOf(nodeOf(state, 'a').work)]).toEqual([[], 'told']);
  expect(apply(state, returned({ ...LAND, heard: 1 })).train).toEqual([{ node: 'a' }]);
});

test.each([
  ['verify', 'told'],
  ['implement', 'blocked gate'],
])('a gate after the step %s, with a message waiting, leads to: %s', (kind: any, next) => {
  expect(nextOf(sendBackIfTold('a', halted(finished(), gate('blocked', '?')), [MESSAGE], { kind }))).toBe(next);
});

test.each([
  [true, { all: true }, true],
  [false, { all: true }, false],
  [false, { node: 'a' }, true],
])('with idempotent: %s, telling %j stops the agent: %s', (idempotent, whom, stops) => {
  const told = toldTo(send(apply(one({ idempotent }), started), 'tell', { ...whom, text: 'Hi.' }), 'a');
  const task = taskFor({ idempotent });
  expect([mustInterrupt(task, newWork(), told, {}), mustInterrupt(task, newWork(), told, told)]).toEqual([
    stops,
    false,
  ]);
});

test('an interrupted call counts nothing, and keeps its conversation even at the last attempt', () => {
  const before = { ...newWork(), attempts: { retries: 2, losses: 5 } };
  const conversation = { id: 'c', total: { usd: 1, tokens: 1 } };
  const work = afterInterruption(before, { call: call(), saved: saved(), conversation } as any);
  const assignment = { kind: 'call' as const, agent: 'claude', agents: ['claude'], isShare: false };
  expect(work).toMatchObject({ next: implement({ kind: 'start' }), attempts: before.attempts });
  expect(implementInput(taskFor(), work, { kind: 'start' }, assignment)).toMatchObject({ number: 2, conversation });
});

test.each([
  ['finished', 1],
  ['limit', undefined],
  ['no_login', undefined],
])('after a call that ends as %s, the last message heard is %s', (kind, heard) => {
  expect(afterHearing(newWork(), { ending: { kind } } as any, { messages: [MESSAGE] }).heard).toBe(heard);
});

test.each([
  ['was about to land', (attach) => apply(attach(apply(one(), started)), returned(LAND))],
  ['waits for a limit', (attach) => attach(apply(one(), started, returned(WAIT)))],
])('attach holds a node that %s at a gate, through a replan', (_, play) => {
  const state = play((before) => send(before, 'attach', { node: 'a', by: 'me' }));
  expect(statusOf(state).gates).toMatchObject([{ id: 'a/1', kind: 'blocked' }]);
  const outline = outlineFor({ nodes: { a: { goal_condition: 'Other.' } } });
  const replanned = apply(send(state, 'replan', { plan: 'p' }), { kind: 'replanned', outline });
  expect([ignored(replanned), replanned.gates]).toEqual([expect.stringContaining('me is attached'), state.gates]);
});

test('after attach, retry answers a question gate without saying that nobody was there', () => {
  const asking = halted(newWork(), gate('question', 'Which?'), implement({ kind: 'assume', question: 'Which?' }));
  const left = send(send(apply(one(), started, returned(asking)), 'attach', { node: 'a' }), 'detach', { node: 'a' });
  expect(statusOf(left).gates[0].actions).toEqual(['answer', 'cut', 'retry']);
  expect(nextOf(nodeOf(send(left, 'decide', { gate: 'a/1', action: 'retry' }), 'a').work)).toBe('retried');
});
