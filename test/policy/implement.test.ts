import { namesQuestion } from '../../src/policy/work/answers';
import { assign } from '../../src/policy/work/assignment';
import { recover } from '../../src/policy/work/attempts';
import { afterImplementing, afterReloading, implementerTier } from '../../src/policy/work/implement';
import { implementInput } from '../../src/policy/work/inputs';
import { afterDecision } from '../../src/policy/work/resume';
import { blocked, fixRound } from '../../src/policy/work/rounds';
import { FIRST_ATTEMPT, newWork, pendingStep, withCall } from '../../src/policy/work/work';
import { call, failure, finding, finished, nextOf, saved, taskFor } from './support';

const task = taskFor();
const free = { kind: 'call' as const, agent: 'claude', agents: ['claude'], isShare: false };
const report = (status: string, more = {}) => ({
  kind: 'finished',
  report: { status, summary: '', concerns: [], assumptions: [], answers: [], disputes: [], ...more },
});
const failed = (kind: string, more = {}) => ({ kind, detail: 'Why.', ...more });
const empty = { saved: saved({ commit: 'base', tree: 't0', files: [] }), changedFiles: false };

const after = (work, ending, more = {}, of = task) =>
  afterImplementing(of, work, (pendingStep(work) as any).callReason, {
    ending,
    call: call(),
    saved: saved(),
    changedFiles: true,
    ...more,
  });

test.each([
  ['DONE', report('DONE'), {}, 'verify'],
  ['DONE_WITH_CONCERNS', report('DONE_WITH_CONCERNS'), {}, 'verify'],
  ['NO_CHANGE', report('NO_CHANGE'), empty, 'verify'],
  ['DONE with an empty diff', report('DONE'), empty, 'fix empty_diff'],
  [
    'DONE with only a submodule edited',
    report('DONE'),
    { saved: { ...empty.saved, dirtySubmodules: ['lib'] } },
    'verify',
  ],
  ['NEEDS_CONTEXT', report('NEEDS_CONTEXT'), {}, 'question gate'],
  ['BLOCKED', report('BLOCKED'), {}, 'escalate'],
  ['PLAN_CONFLICT', report('PLAN_CONFLICT'), {}, 'planning gate'],
])('after %s', (_, ending, more, next) => expect(nextOf(after(newWork(), ending, more))).toBe(next));

test.each([
  ['died', 'start', 1],
  ['timed_out', 'start', 1],
  ['silent', 'start', 1],
  ['invalid_report', 'start', 1],
  ['lost', 'start', 0],
  ['limit', 'wait', 0],
  ['outage', 'wait', 0],
  ['no_login', 'blocked gate', 0],
  ['no_credit', 'blocked gate', 0],
  ['no_program', 'blocked gate', 0],
  ['writes_denied', 'blocked gate', 0],
  ['setup_failed', 'blocked gate', 0],
])('a call that ends as %s leads to %s, using %d retries', (kind, next, retries) => {
  const work = after(newWork(), failed(kind));
  expect([nextOf(work), work.attempts.retries]).toEqual([next, retries]);
});

test.each(['died', 'lost', 'limit', 'outage'])('a node that is not idempotent is not started again after %s', (kind) =>
  expect(nextOf(after(newWork(), failed(kind), {}, taskFor({ idempotent: false })))).toBe('blocked gate'),
);

test.each([
  ['died', 3],
  ['lost', 6],
  ['over_budget', 6],
])('calls that keep ending as %s stop after %d', (kind, calls) => {
  let work = newWork();
  while (work.next.kind === 'implement') work = after(work, failed(kind));
  expect([nextOf(work), work.account.calls.length]).toEqual(['blocked gate', calls]);
});

test('the first retry resumes the conversation, and the last is fresh, on the top tier', () => {
  const conversation = { id: 'c', total: { usd: null, tokens: null } };
  const once = after(newWork(), failed('died'), { conversation });
  const twice = after(once, failed('died'), { conversation });
  const inputs = [once, twice].map((work) => implementInput(task, work, { kind: 'start' }, free));
  expect(inputs).toMatchObject([
    { tier: 'standard', conversation, written: ['a.txt'] },
    { tier: 'capable', conversation: undefined },
  ]);
  expect([once, twice].map((work) => work.account.delegationFailed)).toEqual([false, true]);
});

test.each([
  ['fast', 'escalate', 'standard'],
  ['standard', 'escalate', 'capable'],
  ['capable', 'blocked gate', 'capable'],
])('BLOCKED on the tier %s', (tier, next, then) => {
  const of = taskFor({ tier });
  const work = after(newWork(), report('BLOCKED'), {}, of);
  expect([nextOf(work), implementerTier(of, work)]).toEqual([next, then]);
  expect(nextOf(after(work, report('BLOCKED'), {}, of))).toBe('blocked gate');
});

test('unattended, a question is turned into an assumption once', () => {
  const of = taskFor({}, {}, { unattended: true });
  const work = after(newWork(), report('NEEDS_CONTEXT', { question: 'Which?' }), {}, of);
  expect([nextOf(work), work.account.assumptions]).toEqual(['assume', [expect.stringContaining('Which?')]]);
  expect(nextOf(after(work, report('NEEDS_CONTEXT'), {}, of))).toBe('question gate');
});

describe('a fix round', () => {
  const round = (problem) => fixRound(task, finished(), [problem]);
  const unchanged = { changedFiles: false };
  const objection = { kind: 'finding', finding: finding(), disputable: true };
  const dispute = (evidence?: object) => report('DONE', { disputes: [{ finding: 'f1', reason: 'No.', evidence }] });

  test.each([
    ['that changes something', { kind: 'check', failure: failure() }, report('DONE'), {}, 'verify'],
    ['that changes nothing', { kind: 'check', failure: failure() }, report('DONE'), unchanged, 'blocked gate'],
    [
      'that claims NO_CHANGE of a failed check',
      { kind: 'check', failure: failure() },
      report('NO_CHANGE'),
      unchanged,
      'blocked gate',
    ],
    ['that owns up to NO_CHANGE', { kind: 'empty_diff' }, report('NO_CHANGE'), empty, 'verify'],
    ['whose conflict went away', { kind: 'conflict', files: ['a'] }, report('DONE'), unchanged, 'verify'],
    ['with a dispute that has evidence', objection, dispute({ file: 'a.txt', line: 1 }), unchanged, 'arbitrate'],
    ['with a dispute that has none', objection, dispute(), unchanged, 'blocked gate'],
    [
      'with a dispute of what was upheld',
      { ...objection, disputable: false },
      dispute({ file: 'a.txt', line: 1 }),
      unchanged,
      'blocked gate',
    ],
  ])('%s', (_, problem, ending, more, next) => expect(nextOf(after(round(problem), ending, more))).toBe(next));

  test('counts what an attempt that died had changed', () => {
    const died = after(round({ kind: 'check', failure: failure() }), failed('died'));
    expect(nextOf(after(died, report('DONE'), unchanged))).toBe('verify');
  });

  test('is not started once the rounds are spent, until a retry resets them', () => {
    const spent = fixRound(task, finished({ rounds: 3 }), [{ kind: 'empty_diff' }]);
    expect([nextOf(spent), afterDecision(spent, 'retry', undefined).rounds]).toEqual(['blocked gate', 0]);
  });
});

test.each([
  ['finished work, edited', true, 't2', undefined, 'verify'],
  ['finished work, edited, with a note', true, 't2', 'Also this.', 'retried'],
  ['finished work, untouched', true, 't1', undefined, 'retried'],
  ['unfinished work, edited', false, 't2', undefined, 'retried'],
])('a retry of %s', (_, isFinished, tree, note, next) => {
  const retried = afterDecision(blocked(finished({ finished: isFinished }), 'Stuck.'), 'retry', note);
  expect(nextOf(afterReloading(retried, saved({ tree })))).toBe(next);
});

describe('a wait', () => {
  const HOUR = 3_600_000;
  const wait = (attempts, now, more = {}) =>
    recover(attempts, failed('limit', more) as any, 'It', { call: call({ endedAt: now }) });

  test.each([
    ['until the reset', { resetsAt: 5 * HOUR }, 5 * HOUR],
    ['briefly, if the reset is unknown', {}, 5000],
    ['briefly, if the reset has passed', { resetsAt: -1 }, 5000],
    ['a day at most', { resetsAt: 100 * HOUR }, 24 * HOUR],
  ])('lasts %s', (_, more, until) =>
    expect(wait(FIRST_ATTEMPT, 0, more).halt).toMatchObject({ hold: { agent: 'claude', until } }),
  );

  test('backs off, and ends in a gate after 24 hours', () => {
    let [recovery, now, waits] = [wait(FIRST_ATTEMPT, 0), 0, 0];
    for (; recovery.halt.kind === 'wait'; waits++) recovery = wait(recovery.attempts, (now = recovery.halt.hold.until));
    expect([now, recovery.halt.gate, recovery.attempts.retries]).toEqual([24 * HOUR, 'blocked', 0]);
    expect(waits).toBeLessThan(110);
  });

  test.each([
    [{ budget: { usd: 1 }, heldAgents: [] }, true],
    [{ budget: { usd: 1.01 }, heldAgents: [] }, false],
    [{ budget: { tokens: 5 }, heldAgents: [] }, false],
    [{ budget: {}, heldAgents: ['claude'] }, true],
    [{ budget: {}, heldAgents: ['codex'] }, false],
  ])('with %j, a node that spent $1 is held back: %s', (allowance, held) =>
    expect(assign({ agent: 'claude' }, allowance, withCall(newWork(), call({ usd: 1 })), 0).kind === 'wait').toBe(held),
  );
});

test.each([
  [{ summary: 'Done.', concerns: ['It is slow.'] }, ['It is slow.']],
  [{ summary: 'It is slow.' }, ['It is slow.']],
  [{}, ['It had concerns, but named none.']],
])('DONE_WITH_CONCERNS always leaves a concern: %j', (said, concerns) => {
  expect(after(newWork(), report('DONE_WITH_CONCERNS', said)).account.concerns).toEqual(concerns);
});

test.each([
  [2, [1]],
  ['Q1.', [0]],
  ['what if n == 0?', [1]],
  ['who calls it', [2]],
  ['What if n 0', []],
])('an answer to %j is to the questions at %j', (given, positions) => {
  const questions = ['What if n < 0?', 'What if n == 0?', 'Who calls it?'];
  expect([0, 1, 2].filter((position) => namesQuestion(given, questions, position))).toEqual(positions);
});

test.each([
  [false, [], undefined],
  [true, [], ['In cents.']],
  [true, ['In euros.'], ['In cents.']],
  [true, ['In cents.'], undefined],
])('with unattended %s, a fix that assumes %j leaves %j as past', (unattended, assumptions, past) => {
  const of = taskFor({}, {}, { unattended });
  const says = (work, list) => after(work, report('DONE', { summary: 'Did it.', assumptions: list }), {}, of);
  const fixing = (work) => fixRound(of, work, [{ kind: 'check', failure: failure() }]);
  const fixed = says(fixing(says(newWork(), ['In cents.'])), assumptions);
  for (const { account } of [fixed, says(fixing(fixed), assumptions)])
    expect([account.assumptions, account.pastAssumptions]).toEqual([assumptions, past]);
});
