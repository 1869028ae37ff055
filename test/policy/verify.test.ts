import { stagesOf, suitesOf } from '../../src/policy/checks';
import { afterArbitrating } from '../../src/policy/work/disputes';
import { evidenceOf, markFinding, mergeRepeats, withId } from '../../src/policy/work/findings';
import { afterDecision } from '../../src/policy/work/resume';
import { afterReviewing, reviewersOf, reviewIsDue } from '../../src/policy/work/reviews';
import { judgeScope } from '../../src/policy/work/scope';
import { bearsOnChecks, testChangesOf } from '../../src/policy/work/test-changes';
import { toolSettingsAmong } from '../../src/policy/work/tool-settings';
import { afterVerifying, beforeVerifying, checksDue } from '../../src/policy/work/verify';
import { call, failure, finding, finished, nextOf, saved, taskFor } from './support';

const task = taskFor();
const [spec, quality] = reviewersOf(task, finished());
const says = (verdict: string, ...findings): any => ({
  ending: { kind: 'finished', report: { verdict, findings } },
  call: call({ role: 'review' }),
  wrote: false,
});
const checked = (...failures) => ({ checks: { tree: 't1', wholeTree: true, passed: [], failures, flakes: [] } });
const reviewed = (work, bySpec, byQuality = says('APPROVED')) =>
  afterReviewing(afterReviewing(work, spec, bySpec), quality, byQuality);

test.each([
  ['approved and passed', says('APPROVED'), [], 'land'],
  ['approved and failed', says('APPROVED'), [failure()], 'fix check'],
  ['objected and passed', says('NEEDS_CHANGES', finding()), [], 'fix finding'],
  ['objected and failed', says('NEEDS_CHANGES', finding()), [failure()], 'fix check finding'],
  ['approved with a blocking finding', says('APPROVED', finding()), [], 'fix finding'],
  ['objected with only a minor finding', says('NEEDS_CHANGES', finding({ severity: 'minor' })), [], 'land'],
  [
    'objected with and without evidence',
    says('NEEDS_CHANGES', finding(), finding({ line: 9, basis: 'assumed' })),
    [],
    'fix finding',
  ],
  ['a known-failing whole-tree check failed', says('APPROVED'), [failure('red', 'whole_tree')], 'land'],
  ['an own check of that name failed', says('APPROVED'), [failure('red')], 'fix check'],
  ['the setup failed', says('APPROVED'), [failure('npm ci', 'setup')], 'blocked gate'],
])('%s', (_, review, failures, next) =>
  expect(nextOf(afterVerifying(task, reviewed(finished(checked(...failures)), review), ['red']))).toBe(next),
);

test.each([
  ['died', { ...says('APPROVED'), ending: { kind: 'died', detail: '' } }],
  ['objected with no finding', says('NEEDS_CHANGES')],
  ['objected with no evidence', says('NEEDS_CHANGES', finding({ basis: 'assumed' }))],
  ['approved, but wrote', { ...says('APPROVED'), wrote: true }],
])('a reviewer that %s is retried alone, twice at most', (_, result) => {
  let work = reviewed(finished(), result);
  expect([spec, quality].map((reviewer) => reviewIsDue(work, reviewer))).toEqual([true, false]);
  work = afterReviewing(afterReviewing(work, spec, result), spec, result);
  expect([reviewIsDue(work, spec), nextOf(afterVerifying(task, work, []))]).toEqual([false, 'blocked gate']);
});

test('a verdict and a check result stand for their tree only', () => {
  const work = reviewed(finished(checked()), says('APPROVED'));
  const fixed = { ...work, saved: saved({ commit: 'c2', tree: 't2' }) };
  expect([work, fixed].map((one) => [reviewIsDue(one, spec), checksDue(task, one) !== undefined])).toEqual([
    [false, false],
    [true, true],
  ]);
});

test.each([
  [{ file: 'a', line: 3 }, 3, { file: 'a', line: 3 }],
  [{ file: 'a', line: 4 }, 3, undefined],
  [{ file: 'a', line: 0 }, 3, undefined],
  [{ file: 'a' }, 3, undefined],
  [{ file: 'a', line: 1 }, undefined, undefined],
  [{ command: 'make' }, undefined, undefined],
  [{ file: 'a', line: 9, command: 'make', output: 'no' }, 3, { command: 'make', output: 'no' }],
])('the evidence in %j, for a file of %s lines', (citation, lines, evidence) =>
  expect(evidenceOf(citation, lines)).toEqual(evidence),
);

test.each([
  [undefined, true, 'verified'],
  ['inferred', true, 'inferred'],
  ['assumed', true, 'inferred'],
  ['verified', false, 'assumed'],
])('a finding said to be %s, with evidence: %s, is %s', (basis, confirmed, marked) =>
  expect(
    markFinding(
      { severity: 'blocking', claim: '', basis } as any,
      'spec',
      confirmed ? { file: 'a', line: 1 } : undefined,
    ).basis,
  ).toBe(marked),
);

describe('observations', () => {
  const reviews = [
    { name: 'spec', kind: 'spec' },
    { name: 'quality', kind: 'quality' },
    { name: 'security', kind: 'specialist' },
  ] as any;
  const minorToSecurity = finding({ severity: 'minor', by: ['security'] });
  test.each([
    ['one place counts once', [finding(), finding({ by: ['quality'] })], ['blocking spec,quality']],
    ['two places count twice', [finding(), finding({ line: 2 })], ['blocking spec', 'blocking spec']],
    [
      'one blocking voice is enough',
      [finding({ severity: 'minor' }), minorToSecurity, finding({ by: ['quality'] })],
      ['blocking spec,security,quality'],
    ],
    [
      'a specialist decides what a place means in its field',
      [finding({ field: 'security' }), minorToSecurity],
      ['minor spec,security'],
    ],
    ["a specialist's silence decides nothing", [finding({ field: 'security' })], ['blocking spec']],
  ])('%s', (_, findings, expected) =>
    expect(mergeRepeats(findings, reviews).map(({ severity, by }) => `${severity} ${by}`)).toEqual(expected),
  );
});

describe('a dispute', () => {
  const disputes = [{ finding: finding(), reason: 'No.', evidence: { file: 'a.txt', line: 1 } }];
  const objected = afterVerifying(task, reviewed(finished(), says('NEEDS_CHANGES', finding())), []);
  const ruled = (verdict: string, evidence?: object) =>
    afterArbitrating({ ...objected, next: { kind: 'arbitrate', disputes } }, disputes, {
      call: call(),
      ending: { kind: 'finished', report: { verdict, reason: '', evidence } },
    } as any);
  const settled = (work) => (work.next.kind === 'verify' ? afterVerifying(task, work, []) : work);

  test.each([
    ['OVERRULED', { file: 'a.txt', line: 1 }, 'land'],
    ['UPHELD', { file: 'a.txt', line: 1 }, 'fix finding'],
    ['OVERRULED', undefined, 'dispute gate'],
    ['UNSETTLED', { file: 'a.txt', line: 1 }, 'dispute gate'],
  ])('%s on %j', (verdict, evidence, next) => expect(nextOf(settled(ruled(verdict, evidence)))).toBe(next));

  test.each([
    ['approve', 'land', 'overruled_by_person'],
    ['reject', 'fix finding rejected', 'open'],
  ] as const)('at its gate, %s', (action, next, fate) => {
    const work = settled(afterDecision(ruled('UNSETTLED'), action, 'Because.'));
    expect([nextOf(work), work.account.findings.map((one) => one.fate)]).toEqual([next, [fate]]);
  });
});

describe('scope', () => {
  test.each([
    ['src/a.ts', ['src'], {}, 'fine'],
    ['docs/a.md', ['src'], {}, 'stray'],
    ['docs/a.md', 'anywhere', {}, 'fine'],
    ['src/a.ts', 'nothing', {}, 'stray'],
    ['src/a.ts', ['src'], { protect: ['**/a.ts'] }, 'forbidden'],
    ['.github/x', 'anywhere', { boundary: ['src/**'] }, 'forbidden'],
  ])('%s for a node that writes %j in %j is %s', (path, writes, project, verdict) => {
    const scope = judgeScope([path], writes as any, { boundary: [], protect: [], ...project });
    expect(scope).toEqual({
      stray: verdict === 'stray' ? [path] : [],
      forbidden: verdict === 'forbidden' ? [path] : [],
    });
  });

  const stray = { stray: ['x'], strayCount: 1 };
  test.each([
    ['gate', stray, {}, 'put_back'],
    ['gate', stray, { tried: ['put_back'] }, 'scope gate'],
    ['gate', stray, { tried: ['put_back'], approved: { scope: 'c1' } }, 'land'],
    ['gate', stray, { tried: ['put_back'], approved: { scope: 'c0' } }, 'scope gate'],
    ['report', stray, {}, 'land'],
    ['report', stray, { wroteOthersFiles: true }, 'put_back'],
    ['report', { forbidden: ['x'] }, {}, 'put_back'],
    ['report', { forbidden: ['x'] }, { tried: ['put_back'], approved: { scope: 'c1' } }, 'blocked gate'],
    ['gate', { conflicts: ['x'] }, {}, 'fix conflict'],
    ['report', { dirtySubmodules: ['lib'] }, {}, 'blocked gate'],
    ['gate', { manual: ['Look.'] }, {}, 'manual gate'],
    ['gate', { manual: ['Look.'] }, { approved: { manual: 'c1' } }, 'land'],
  ])('under scope: %s, %j with %j', (scope, facts, more, next) => {
    const of = taskFor({}, { execution_policy: { scope, reviews: [] } });
    const work = finished({ saved: saved(facts), ...more });
    expect(nextOf(beforeVerifying(of, work) ?? afterVerifying(of, work, []))).toBe(next);
  });
});

test.each([
  ['src/a.test.ts', { deleted: true }, ['test_removed']],
  ['tests/test_a.py', { removed: ['def test_a():'] }, ['test_removed']],
  ['src/lib.rs', { removed: ['#[test]'] }, ['test_removed']],
  ['src/a.test.ts', { removed: ["it('a', () => {"], added: ["it('b', () => {"] }, []],
  ['src/a.test.ts', { removed: ["it('a', () => {"], added: ["xit('a', () => {"] }, ['test_skipped']],
  ['a_test.go', { added: ['t.Skip()'] }, ['test_skipped']],
  ['jest.config.js', { added: ['bail: 1'] }, ['check_config_changed']],
  ['package.json', { removed: ['"test": "jest",'], added: ['"test": "true",'] }, ['check_config_changed']],
  ['package.json', { added: ['"zod": "4",'] }, []],
  ['ci/check.sh', { removed: ['make'] }, ['check_config_changed']],
])('a change to %s like %j', (path, diff, kinds) => {
  const commands = ['./ci/check.sh --all'];
  expect(bearsOnChecks(path, commands)).toBe(true);
  expect(
    testChangesOf({ path, deleted: false, added: [], removed: [], ...diff }, commands).map(({ kind }) => kind),
  ).toEqual(kinds);
});

describe('the order of checks', () => {
  const check = (text: string) => ({
    run: text[0],
    name: text[0],
    resources: [],
    stage: text[1] ? Number(text[1]) : undefined,
  });
  const checks = (text: string) => text.split(' ').filter(Boolean).map(check);
  const shown = (stages) => stages.map((stage) => stage.map(({ run }) => run).join('')).join(' ');

  test.each([
    ['a b', 'a b'],
    ['a1 b1 c2', 'ab c'],
    ['a2 b1 c2', 'b ac'],
    ['a b1 c d1', 'a bd c'],
  ])('%s runs as %s', (written, stages) => expect(shown(stagesOf(checks(written)))).toBe(stages));

  test.each([
    ['a', 'b', ['own: a', 'whole_tree: b']],
    ['a', 'a b', ['whole_tree: a b']],
    ['', '', []],
  ])('own "%s" with whole-tree "%s"', (own, whole, suites) =>
    expect(
      suitesOf([{ checks: checks(own) }] as any, checks(whole)).map(({ of, stages }) => `${of}: ${shown(stages)}`),
    ).toEqual(suites),
  );
});

test.each([
  ['Does not handle n < 0', 'Does not handle n == 0', 2],
  ['Uses i++', 'Uses i--', 2],
  ['Returns x', 'Returns !x', 2],
  ['Fails on 1.5', 'Fails on 1,5', 2],
  ['Does not handle n < 0', ' does  not handle\r\nN < 0. ', 1],
])('%j and %j on one line are %i findings', (one, other, count) => {
  const found = [one, other].map((claim) => withId(finding({ claim }), JSON.stringify));
  expect(mergeRepeats(found, [])).toHaveLength(count);
});

test("every kind of agents' file that workspaces are given is pointed out when it changes", () => {
  const files = ['QWEN.md', '.qwen/a', 'x/.pi/a', '.aider.conf.yml', '.goosehints', '.geminiignore', 'GEMINI.local.md'];
  expect(toolSettingsAmong([...files, 'src/agents/a.md', 'api.md'])).toEqual(
    files.map((file) => ({ file, what: "agents' instructions or settings" })),
  );
});
