import { dependencyFolders } from '../../src/policy/work/dependency-folders';
import { hazardsOf } from '../../src/policy/work/hazards';
import { afterDecision } from '../../src/policy/work/resume';
import { startRound } from '../../src/policy/work/rounds';
import { afterVerifying, beforeVerifying, checksDue } from '../../src/policy/work/verify';
import { finished, nextOf, saved, taskFor } from './support';

const policy = { execution_policy: { scope: 'report', reviews: [] } };
const task = taskFor({}, policy);
const token = (file: string, line = 1): any => ({ kind: 'credential', file, line, what: 'GitHub Token' });
const verified = (work, of = task): any => beforeVerifying(of, work) ?? afterVerifying(of, work, []);
/** The work once the implementer has left this commit. */
const left = (work, commit: string, hazards: any[], more = {}) => ({
  ...work,
  next: { kind: 'verify' },
  saved: saved({ commit, hazards: hazardsOf(hazards), ...more }),
});
const fixing = (work) => startRound(work, [{ kind: 'rejected', reason: 'No.' }]);

const warned = verified(left(finished(), 'c1', [token('a')]));
const gated = verified(left(warned, 'c2', [token('a')]));
const approved = afterDecision(gated, 'approve', undefined);
const cleared = verified(left(warned, 'c2', []));

test.each([
  ['a first one', left(finished(), 'c1', [token('a')]), 'put_back'],
  ['after a round for stray files', left(finished({ tried: ['put_back'] }), 'c1', [token('a')]), 'put_back'],
  ['taken out', left(warned, 'c2', []), 'land'],
  ['kept', left(warned, 'c1', [token('a')]), 'scope gate'],
  ['moved to another file in its round', left(warned, 'c2', [token('b')]), 'scope gate'],
  ['approved', left(approved, 'c2', [token('a')]), 'land'],
  ['approved for another commit', left(fixing(approved), 'c3', [token('a', 7)]), 'scope gate'],
  ['a fix round brings one in another file', left(fixing(gated), 'c3', [token('b')]), 'put_back'],
  ['a fix round brings a second', left(fixing(gated), 'c3', [token('a'), token('a', 2)]), 'put_back'],
  ['a fix round brings it back', left(fixing(cleared), 'c3', [token('a')]), 'put_back'],
  ['beside a conflict with the tip', left(finished(), 'c1', [token('a')], { conflicts: ['a'] }), 'fix conflict'],
  ['beside a forbidden file', left(finished(), 'c1', [token('a')], { forbidden: ['x'] }), 'put_back'],
])('a hazard: %s', (_, work, next) => expect(nextOf(verified(work))).toBe(next));

test('one round serves for hazards and stray files, and a round for hazards leaves the one for stray files', () => {
  const strict = taskFor({}, { execution_policy: { scope: 'gate', reviews: [] } });
  const stray = { stray: ['x'], strayCount: 1 };
  const both = verified(left(finished(), 'c1', [token('a')], stray), strict);
  expect(both.next.callReason).toMatchObject({ stray: ['x'], hazards: { count: 1 } });
  expect(nextOf(verified(left(both, 'c1', [token('a')], stray), strict))).toBe('scope gate');
  expect(nextOf(verified(left(warned, 'c2', [], stray), strict))).toBe('put_back');
});

test('the gate names all that its approval covers', () =>
  expect(verified(left(warned, 'c2', [token('a', 3)], { stray: ['x'], strayCount: 1 })).next.question).toBe(
    [
      'It adds what should never land unseen:',
      '- a likely credential (GitHub Token) in a:3',
      'It wrote outside its files: x.',
      'Approve to let this commit land.',
    ].join('\n'),
  ));

test('only what lands with an approval is in the account', () => {
  const landing = verified(left(approved, 'c2', [token('a')]));
  const mended = verified(left(fixing(landing), 'c3', []));
  expect([gated, landing, mended].map(({ account }) => account.hazards?.count)).toEqual([undefined, 1, undefined]);
});

test('a node that is not idempotent stops before its round, and reaches the scope gate after it', () => {
  const once = taskFor({ idempotent: false }, policy);
  const stopped = verified(left(finished(), 'c1', [token('a')]), once);
  const retried = afterDecision(stopped, 'retry', undefined);
  const kept = verified(left(retried, 'c1', [token('a')]), once);
  expect([stopped, retried, kept].map(nextOf)).toEqual(['blocked gate', 'put_back', 'scope gate']);
});

test('whole-tree checks run before a person is asked', () => {
  const checked = { ...task, rules: { ...task.rules, hasWholeTreeChecks: true } };
  expect([[], [token('a')]].map((hazards) => checksDue(checked, left(warned, 'c2', hazards)).wholeTree)).toEqual([
    false,
    true,
  ]);
});

test('a long list is cut short, and keeps each kind', () => {
  const many = Array.from({ length: 5000 }, (_, line) => token('a', line));
  const { listed, count } = hazardsOf([...many, { kind: 'large_file', file: 'b', bytes: 1e8 }]);
  expect([listed.length, listed.at(-1).kind, count]).toEqual([20, 'large_file', 5001]);
});

test.each([
  [['node_modules/a/node_modules/b/index.js', 'node_modules/.bin/a', 'src/a.js'], { 'node_modules/': 2 }],
  [['web/node_modules/a.js', 'api/node_modules/a.js'], { 'web/node_modules/': 1, 'api/node_modules/': 1 }],
  [['my env/bin/python', 'my env/lib/python3.12/site-packages/a.py', 'my env/pyvenv.cfg'], { 'my env/': 3 }],
  [['pyvenv.cfg', 'lib/python3.12/site-packages/a.py', 'a.py'], { 'lib/python3.12/site-packages/': 1 }],
  [['vendor/bundle/ruby/a.rb', 'vendor/assets/a.js'], { 'vendor/bundle/': 1 }],
  [['vendor/composer/installed.json', 'vendor/a/b.php'], { 'vendor/': 2 }],
  [['ios/Pods/Manifest.lock', 'ios/Pods/A/a.m'], { 'ios/Pods/': 2 }],
  [['out/.rustc_info.json', 'out/debug/a'], { 'out/': 2 }],
  [['target/debug/.fingerprint/a/b', 'target/debug/a'], { 'target/': 2 }],
  [['vendor/modules.txt', 'vendor/golang.org/x/a.go', '.yarn/cache/a.zip'], {}],
  [['src/target/debug/a.rs', 'src/Pods/List.tsx', 'docs/node_modules.md', 'my_node_modules/a.js'], {}],
])('the folders of dependencies in %j', (paths, expected) => {
  const folders = dependencyFolders(paths.map((path) => ({ path })));
  expect(Object.fromEntries([...folders].map(([folder, files]) => [folder, files.length]))).toEqual(expected);
});
