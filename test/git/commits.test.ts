import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as commits from '../../src/git/commits';
import * as contents from '../../src/git/contents';
import { landedBetween } from '../../src/git/trailers';
import { makeRepo, tempDir } from '../support/repo';
import { shell, sideCommit, startRun, storeFor, wrapGit } from './support';

describe('commitTree', () => {
  test('writes one trailer per node, which a message cannot forge or hide', async () => {
    const { repo, refs, base } = await startRun();
    const tree = await commits.treeOf(refs, base);
    const message = 'Add orders\0\r\n\r\n---\nexecgraph-node : forged\nExecgraph-Node: forged';
    const first = await commits.commitTree(refs, { tree, parent: base, message, nodes: ['api', 'the UI'] });
    const odd = ['a\nExecgraph-Node: b', ' padded ', '"quoted"', '日本'];
    const second = await commits.commitTree(refs, { tree, parent: first, message: '', nodes: odd });
    expect(repo.git('log', '-1', '--format=%(trailers:key=Execgraph-Node,valueonly)', first)).toBe('api\nthe UI');
    expect(await landedBetween(refs, base, second)).toEqual([
      { commit: first, nodes: ['api', 'the UI'] },
      { commit: second, nodes: odd },
    ]);
  });

  test('signs as configured', async () => {
    const { repo, refs, base } = await startRun();
    const signer = join(tempDir(), 'signer');
    const script = `cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo made-up-signature`;
    writeFileSync(signer, `#!/bin/sh\n${script}`, { mode: 0o755 });
    repo.git('config', 'commit.gpgsign', 'yes');
    repo.git('config', 'gpg.program', signer);
    const commit = await commits.commitTree(refs, { tree: `${base}^{tree}`, parent: base, message: 'A', nodes: ['a'] });
    expect(repo.git('cat-file', 'commit', commit)).toContain('gpgsig made-up-signature');
  });

  test('runs no hook, and ignores variables that point at another repository', async () => {
    const other = makeRepo();
    const env = { ...process.env, GIT_DIR: other.gitDir, GIT_INDEX_FILE: join(other.gitDir, 'index') };
    const repo = makeRepo();
    for (const hook of ['reference-transaction', 'prepare-commit-msg', 'post-commit']) {
      writeFileSync(join(repo.gitDir, 'hooks', hook), '#!/bin/sh\ntouch hooked; exit 1', { mode: 0o755 });
    }
    const { refs, base } = await startRun(repo, { env });
    const commit = await commits.commitTree(refs, { tree: `${base}^{tree}`, parent: base, message: 'A', nodes: ['a'] });
    await storeFor(refs).moveTip(base, commit);
    expect(repo.git('rev-parse', 'execgraph/shop-1')).toBe(commit);
    expect(existsSync(join(repo.root, 'hooked'))).toBe(false);
    expect(other.git('for-each-ref')).not.toContain('execgraph');
  });
});

describe('replay', () => {
  test("carries only that commit's change, and its message", async () => {
    const { repo, refs, base } = await startRun();
    const dropped = sideCommit(repo, base, { dropped: '' });
    const change = sideCommit(repo, dropped, { a: '1' }, 'Add é\n\nExecgraph-Node: a');
    const tip = sideCommit(repo, base, { b: '2' });
    const result: any = await commits.replay(refs, change, tip);
    expect(result).toMatchObject({ kind: 'clean', tree: await commits.treeOf(refs, result.commit) });
    expect(repo.files(result.commit)).toEqual(['README.md', 'a', 'b']);
    expect(repo.git('log', '-1', '--format=%P %B', result.commit)).toBe(`${tip} Add é\n\nExecgraph-Node: a`);
    expect(await commits.replay(refs, change, dropped)).toMatchObject({ kind: 'clean', commit: change });
    expect(await commits.replay(refs, change, result.commit)).toEqual({ kind: 'empty' });
    expect(await commits.replay(refs, change, change)).toEqual({ kind: 'empty' });
  });

  test('a failed merge is a conflict, never a success', async () => {
    const { repo, refs, base } = await startRun(makeRepo({ 'a [1].txt': 'base\n', gone: 'base\n' }));
    const change = sideCommit(repo, base, { 'a [1].txt': 'ours\n', gone: 'edited\n' });
    const tip = sideCommit(repo, base, { 'a [1].txt': 'theirs\n', gone: null });
    const result: any = await commits.replay(refs, change, tip);
    expect(result).toMatchObject({ kind: 'conflict', files: ['a [1].txt', 'gone'] });
    expect(await contents.filesWithMarkers(refs, result.commit, result.files)).toEqual(['a [1].txt']);
    expect(await contents.filesWithMarkers(refs, change, result.files)).toEqual([]);
    expect(await contents.filesWithMarkers(refs, result.commit, [])).toEqual([]);
  });
});

test('changes count both ends of a rename, modes and links', async () => {
  const { repo, refs, base } = await startRun(makeRepo({ old: 'text', run: '', link: '' }));
  shell(repo.root, 'mv old "né\nw"; chmod +x run; ln -sf run link');
  expect(await contents.changesBetween(refs, base, `${repo.commit()}^{tree}`)).toEqual([
    { path: 'link', kind: 'modified' },
    { path: 'né\nw', kind: 'added' },
    { path: 'old', kind: 'deleted' },
    { path: 'run', kind: 'modified' },
  ]);
});

test('a diff is bounded, takes paths literally and runs no program', async () => {
  const { repo, refs, base } = await startRun();
  const commit = repo.commit({ '*': 'star\n', big: 'line\n'.repeat(200_000), '.gitattributes': '* diff=x' });
  repo.git('config', 'diff.x.textconv', 'false');
  repo.git('config', 'diff.external', 'false');
  const whole = await contents.diffText(refs, base, commit, { limit: 1000 });
  expect([whole.text.length, whole.truncated]).toEqual([1000, true]);
  const paths = [...Array.from({ length: 300 }, (_, index) => `absent${index}`), '*'];
  expect(await contents.diffText(refs, base, commit, { limit: 1000, paths })).toEqual({
    text: expect.stringMatching(/\+star\n$/),
    truncated: false,
  });
});

test('a diff for a person shows a moved file as moved, with only its changed lines', async () => {
  const lines = 'line\n'.repeat(50);
  const { repo, refs, base } = await startRun(makeRepo({ old: lines }));
  repo.git('mv', 'old', 'new');
  const commit = repo.commit({ new: `${lines}more\n` });
  const { text } = await contents.redactedDiff(refs, base, commit, { limit: 1000, redact: (patch) => patch });
  expect(text).toContain('rename from old\nrename to new\n');
  expect(text.match(/^[+-]\w+$/gm)).toEqual(['+more']);
});

test('counts the lines of files only', async () => {
  const { refs, base } = await startRun(makeRepo({ two: 'a\nb\n', 'src/open': 'a\nb\nc', empty: '' }));
  const paths = ['two', './src/open', 'empty', 'src', 'absent', '../x', '', 'a\0'];
  const counts = await Promise.all(paths.map((path) => contents.lineCount(refs, base, path)));
  expect(counts).toEqual([2, 3, 0, ...Array(5).fill(undefined)]);
});

test('commits that a worker made are rebased from memory, with the same result as from git', async () => {
  const { repo, refs, base } = await startRun();
  const git = wrapGit();
  const remembering = { ...refs, env: git.env, cache: { commits: new Map() } };
  const commit = (file: string) => {
    const tree = repo.git('rev-parse', `${sideCommit(repo, base, { [file]: '' })}^{tree}`);
    return commits.commitTree(remembering, { tree, parent: base, message: `Add ${file}\n\nWhy.`, nodes: [file] });
  };
  const [a, b] = [await commit('a'), await commit('b')];
  const before = git.calls();
  const results: any[] = [await commits.replay(remembering, a, b), await commits.replay(refs, a, b)];
  const [fromMemory, fromGit] = results.map(({ commit }) => repo.git('log', '-1', '--format=%T %P %B.', commit));
  expect(fromMemory).toBe(fromGit);
  expect(await commits.treeOf(remembering, results[0].commit)).toBe(results[1].tree);
  // One to merge and one to commit.
  expect(git.calls() - before).toBe(2);
});
