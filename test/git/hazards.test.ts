import { findHazards } from '../../activities/steps/find-hazards';
import { readChange, redactedDiff } from '../../src/git/contents';
import { hideCredentials } from '../../src/scan/hide';
import { githubToken, keyLines, privateKey } from '../support/credentials';
import { type Files, makeRepo } from '../support/repo';
import { refsOf, wrapGit } from './support';

const token = githubToken();
const markers = '<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n';
const key = privateKey('rsa');
const megabytes = (count: number, extra = 0) => Buffer.alloc(count * 1e6 + extra);
const installed = (folder: string): Files => ({ [`${folder}/a/index.js`]: 'a', [`${folder}/b/index.js`]: 'b' });

function change(before: Files, after: Files) {
  const repo = makeRepo({ 'README.md': 'A project.\n', ...before });
  // With 10,000 files, git would still be packing them when the folder is removed.
  repo.git('config', 'gc.auto', '0');
  return { repo, base: repo.git('rev-parse', 'HEAD'), commit: repo.commit(after) };
}

async function hazardsIn(before: Files, after: Files, limits?: { bytes: number; finds: number }) {
  const { repo, base, commit } = change(before, after);
  const git = wrapGit();
  const refs = refsOf(repo, { env: git.env });
  const { hazards } = await findHazards(refs, base, await readChange(refs, base, commit), limits);
  const found = hazards.map((one: any) => [one.kind, one.file, one.line ?? one.files].filter(Boolean).join(' '));
  return { found, commands: git.calls() };
}

test.each<[string, Files, Files, string[]]>([
  ['new markers', { a: 'x\n' }, { a: `x\n${markers}${markers}` }, ['conflict_markers a 2']],
  ['a marker that was left behind', {}, { a: 'x\n>>>>>>> other\n' }, ['conflict_markers a 2']],
  ['markers that the base has', { a: markers }, { a: `x\n${markers}` }, []],
  ['markers that are moved and edited', { a: markers }, { a: null, b: `x\n${markers}` }, []],
  ['more of the same markers', { b: markers }, { a: `${markers}y`, b: `x\n${markers}` }, ['conflict_markers a 1']],
  [
    'the same markers as in a moved file',
    { b: markers },
    { a: `${markers}y`, b: null, c: markers },
    ['conflict_markers a 1'],
  ],
  ['a token', {}, { ':(top) "a"\n*': `x\n${token}\n` }, ['credential :(top) "a"\n* 2']],
  ['a token that the base has', { a: token }, { a: `x\n${token}\ny` }, []],
  ['a token beside one that the base has', { a: token }, { a: `${token}\n${githubToken('b')}` }, ['credential a 2']],
  ['a key that is copied from another file', { a: key }, { b: JSON.stringify({ key }) }, []],
  ['a key that replaces another', { a: key }, { a: privateKey('rsa') }, ['credential a 1']],
  ['a token that is removed', { a: token }, { a: 'x' }, []],
  ['a token in a file with no diff', {}, { '.gitattributes': '* -diff\n', a: token }, ['credential a 1']],
  ['a token in a binary file', {}, { a: `\0${token}`, empty: '' }, ['credential a 1']],
  ['a token after 3 MB', {}, { a: `${'x\n'.repeat(1_500_000)}${token}` }, ['credential a 1500001']],
  [
    'a file of 50 MB, and one that grows past it',
    { b: 'x' },
    { a: megabytes(50), b: megabytes(50, 1) },
    ['large_file b'],
  ],
  ['a large file that is moved', { a: megabytes(51) }, { a: null, b: megabytes(51) }, []],
  [
    'a large file that is edited',
    { a: megabytes(51) },
    { a: Buffer.concat([megabytes(51), Buffer.from(token)]) },
    ['credential a 1'],
  ],
  [
    'an LFS pointer',
    {},
    { a: `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 900000000\n` },
    [],
  ],
  ['dependencies', {}, { ...installed('node_modules'), 'node_modules/key': key }, ['dependencies node_modules/ 3']],
  ['dependencies that are tracked', installed('x/node_modules'), { 'x/node_modules/c/index.js': 'c' }, []],
  ['dependencies that are moved', installed('x/node_modules'), { x: null, ...installed('y/node_modules') }, []],
])('%s', async (_, before, after, expected) => expect((await hazardsIn(before, after)).found).toEqual(expected));

test('an ordinary change takes one git command', async () =>
  expect(await hazardsIn({ a: 'a\n', b: 'b\n' }, { a: 'Title\n=======\n', b: null, c: 'c\n' })).toEqual({
    found: [],
    commands: 1,
  }));

test('10,000 files take a few git commands, and the last is searched too', async () => {
  const files = Object.fromEntries(Array.from({ length: 9999 }, (_, index) => [`src/${index}.js`, `f(${index});\n`]));
  const { found, commands } = await hazardsIn({}, { ...files, 'z.js': token });
  expect(found).toEqual(['credential z.js 1']);
  expect(commands).toBeLessThanOrEqual(5);
});

test.each([
  [{ bytes: 100, finds: 100 }, ['credential a 1', 'unsearched b 2']],
  [{ bytes: 1000, finds: 2 }, ['credential a 1', 'credential b 1', 'unsearched c 1']],
])('what is past the limits %j is itself a hazard', async (limits, expected) => {
  const files = { a: token, b: githubToken('b').padEnd(70), c: githubToken('c').padEnd(80) };
  expect((await hazardsIn({}, files, limits)).found).toEqual(expected);
});

test('a diff that is cut short shows no part of a credential', async () => {
  const { repo, base, commit } = change({}, { a: `${token}\n${key}`.repeat(40) });
  for (const limit of [130, 200, 3000, 20_000]) {
    const diff = await redactedDiff(refsOf(repo), base, commit, { limit, redact: hideCredentials });
    const shown = [token, ...keyLines(key)].filter((value) => diff.text.includes(value.slice(1, 9)));
    expect([shown, diff.truncated, diff.redacted]).toEqual([[], true, true]);
  }
});
