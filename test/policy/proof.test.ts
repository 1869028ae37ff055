import { autofixOf, withExcusedEdits } from '../../src/policy/checks';
import { likelyLacks } from '../../src/policy/lacks';
import { reusedSteps } from '../../src/policy/setup';
import { afterFailures } from '../../src/policy/work/verify';
import { failure, finished, nextOf, taskFor } from './support';

const SETUP = [
  { run: 'tools', inputs: [] },
  { run: 'install', inputs: ['package.json', 'packages/*/package.json', 'patches'] },
  { run: 'build', inputs: ['**'] },
];

test.each([
  [[], ['tools', 'install', 'build']],
  [['src/a.ts'], ['tools', 'install']],
  [['.npmrc'], ['tools', 'install']],
  [['package.json'], ['tools']],
  [['packages/a/package.json'], ['tools']],
  [['patches/a/b.patch'], ['tools']],
])('a commit that changes %j reuses the setup steps %j', (changed, reused) =>
  expect(reusedSteps(SETUP, changed).map(({ run }) => run)).toEqual(reused),
);

test.each([
  [undefined, 'blocked gate'],
  ['commit', 'fix check'],
])('a setup that fails with the cause %s leads to a %s', (cause: any, next) =>
  expect(nextOf(afterFailures(taskFor(), finished(), [{ ...failure('npm ci', 'setup'), cause }]))).toBe(next),
);

const DIFFERENCES: any[] = [
  { lack: { kind: 'file', path: '.env' }, words: ['.env', 'DATABASE_URL'], isNamedInCode: true },
  { lack: { kind: 'file', path: 'config/local.json' }, words: ['local.json'], isNamedInCode: false },
  { lack: { kind: 'file', path: 'dist/' }, words: ['dist'], isNamedInCode: false },
  { lack: { kind: 'dependencies', path: 'node_modules/' }, words: ['node_modules'], isNamedInCode: false },
];

test.each([
  ['config/local.json is missing.', ['config/local.json']],
  ['DATABASE_URL is not set', ['.env']],
  ["Cannot find module 'left-pad'", ['node_modules/']],
  ['open ./dist/index.js: failed', ['dist/']],
  ['the distance in local.json5 is wrong; see process.env', ['.env']],
])('the failure %j points to %j', (text, paths) =>
  expect(likelyLacks(DIFFERENCES, text).map((lack: any) => lack.path)).toEqual(paths),
);

test('a failure that nothing points to blames nothing', () =>
  expect(likelyLacks(DIFFERENCES.slice(1), 'expected 2, got 3')).toEqual([]));

test("a node's autofix runs before the graph's, and each command once", () => {
  const autofix = (...runs: string[]): any => ({ autofix: runs.map((run) => ({ run })) });
  const members = [autofix('generate'), {}, autofix('generate', 'sort')];
  expect(autofixOf(autofix('format'), members).map(({ run }) => run)).toEqual(['generate', 'sort', 'format']);
});

test('excused edits are listed once for each check, and within a bound', () => {
  const edits = (check: string) => ({ check, files: ['a'], count: 1 });
  expect(withExcusedEdits([edits('fmt')], [edits('fmt'), edits('gen')])).toEqual([edits('fmt'), edits('gen')]);
  expect(withExcusedEdits(Array.from({ length: 500 }, (_, n) => edits(`${n}`)))).toHaveLength(20);
  expect(withExcusedEdits(undefined, [])).toBeUndefined();
});
