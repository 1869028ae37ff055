import { existsSync, readdirSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { checkOut } from '../../src/workspaces/check-out';
import { missingCopies } from '../../src/workspaces/copies';
import { type Marker, readMarker, writeMarker } from '../../src/workspaces/marker';
import {
  acquireWorkspace,
  findWorkspace,
  leasedWorkspaces,
  releaseWorkspace,
  removeAll,
} from '../../src/workspaces/pool';
import { snapshot } from '../../src/workspaces/snapshot';
import { emptyRepo, makeRepo, Repo, tempDir } from '../support/repo';
import { listFiles, openWorkspace, poolOf, refsOf, shell, sideCommit, wrapGit } from './support';

const FILES = { '.gitignore': '*.log\n.env*\n', 'src/a': 'a\n', b: 'b\n' };

describe('leases', () => {
  test('each holder has one workspace, and a warm one is reused', async () => {
    const repo = makeRepo();
    const pool = poolOf(repo);
    const [a, b, again, c] = await Promise.all(
      ['a', '../B "b"', 'a', 'c'].map((holder) => acquireWorkspace(pool, holder)),
    );
    expect(again).toEqual(a);
    expect(new Set([a.path, b.path, c.path]).size).toBe(3);
    await checkOut(pool, b, repo.git('rev-parse', 'HEAD'));
    expect(await leasedWorkspaces(pool)).toEqual([{ holder: '../B "b"', workspace: b }]);
    expect(await findWorkspace(pool, '../B "b"')).toEqual(b);
    for (const holder of ['a', '../B "b"', 'c', 'c']) await releaseWorkspace(pool, holder);
    expect(await acquireWorkspace(pool, 'd')).toEqual(b);
    // The files are still those of the earlier holder.
    expect(await findWorkspace(pool, 'd')).toBeUndefined();
    shell(b.path, 'mkdir -p cache/x; chmod -R a-w cache');
    await removeAll(pool);
    expect(existsSync(pool.dir)).toBe(false);
  });
});

test("an agent's git commands leave the user's repository as it was", async () => {
  const repo = makeRepo(FILES).write({ b: 'stashed' });
  repo.git('stash');
  repo.write({ b: 'staged', untracked: '' }).git('add', 'b');
  repo.write({ 'src/a': 'dirty' });
  const before = repo.state();
  const { pool, workspace, work } = await openWorkspace(repo);
  expect(work.git('status', '--porcelain')).toBe('');
  expect(() => work.git('stash', 'pop')).toThrow('No stash');
  expect(() => work.git('push', 'origin', 'HEAD:main')).toThrow();
  work.git('config', 'user.name', 'Agent');
  work.git('checkout', '-B', 'main');
  work.commit({ committed: '' });
  work.write({ loose: '' }).git('gc', '--quiet', '--prune=now');
  const { tree } = await snapshot(pool, workspace);
  expect(repo.files(tree)).toEqual(['.gitignore', 'b', 'committed', 'loose', 'src/a']);
  expect(repo.state()).toEqual(before);
});

describe('after an agent has', () => {
  const repo = makeRepo(FILES);
  test.each([
    ['done nothing', 'true', ''],
    ['written only ignored files', 'touch x.log src/y.log; mkdir empty', ''],
    ['edited within the same second', 'echo c > b', 'M b'],
    [
      'hidden an edit',
      'git update-index --assume-unchanged b; echo x > b; echo n > .git/info/exclude; touch n',
      'M b,A n',
    ],
    ['made the checkout sparse', 'git sparse-checkout set none; git sparse-checkout disable', ''],
    ['left a stash, a hook and a lock', 'echo x > b; git stash; touch .git/hooks/pre-commit .git/index.lock', ''],
    ['left a rebase', 'git switch -c w; echo x > b; git commit -am x; git rebase HEAD^ -x false || true', 'M b'],
    ['deleted .git', 'rm -rf .git b', 'D b'],
    ['replaced .git', 'rm -rf .git; echo "gitdir: nowhere" > .git; touch c', 'A c'],
    ['made a nested repository', 'git init n; git init n/m; touch n/x n/x.log n/m/y', 'A n/m/y,A n/x'],
    ['cloned into a file’s place', 'rm b; git clone . b', 'D b,A b/.gitignore,A b/b,A b/src/a'],
    ['made a repository in a tracked folder', 'git init src; touch src/c', 'A src/c'],
    ['swapped files and folders', 'rm -r b src; mkdir b; touch b/c src', 'D b,A b/c,A src,D src/a'],
    ['swapped a folder for a link', 'mv src lib; ln -s lib src', 'A lib/a,A src,D src/a'],
    [
      'swapped a folder for an ignored link',
      'mv src x.log; ln -s x.log src; echo src >> .gitignore',
      'M .gitignore,D src/a',
    ],
    [
      'swapped a folder for a link to other files',
      'rm -r src; mkdir lib; touch lib/a; ln -s lib src',
      'A lib/a,A src,D src/a',
    ],
    ['swapped a file for a FIFO', 'rm b; mkfifo b', 'D b'],
    ['changed only the case of names', 'git mv b B; mv src Src', 'A B,A Src/a,D b,D src/a'],
    ['used odd names', 'touch ./-rf ":(top)*" é; chmod +x b', 'A -rf,A :(top)*,M b,A é'],
    ['made a folder read-only', 'mkdir r; touch r/x; chmod a-w r src', 'A r/x'],
  ])('%s, the snapshot is true and the next checkout is clean', async (_, script, changes) => {
    const { pool, workspace, work, base } = await openWorkspace(repo);
    const [config, refs] = [work.read('.git/config'), work.git('for-each-ref')];
    shell(work.root, script);
    const { tree } = await snapshot(pool, workspace);
    const diff = repo.git('-c', 'core.quotePath=false', 'diff-tree', '-r', '--name-status', base, tree);
    expect(diff.replaceAll('\t', ' ').replaceAll('\n', ',')).toBe(changes);

    await checkOut(pool, workspace, base);
    expect(listFiles(work.root)).toEqual(['.gitignore', 'b', 'src/a']);
    expect([work.read('b'), work.read('.git/config')]).toEqual(['b\n', config]);
    expect(work.git('status', '--short', '--branch', '--show-stash')).toBe('## HEAD (no branch)');
    expect(work.git('for-each-ref') + readdirSync(join(work.root, '.git/hooks'))).toBe(refs);
    expect(work.git('ls-files', '-v', 'b')).toBe('H b');
  });
});

(process.platform === 'linux' ? test : test.skip)('file names need not be UTF-8', async () => {
  const repo = makeRepo(FILES);
  const { pool, workspace, work, base } = await openWorkspace(repo);
  shell(work.root, `touch "$(printf 'caf\\351')"`);
  expect(repo.git('ls-tree', (await snapshot(pool, workspace)).tree)).toContain('"caf\\351"');
  await checkOut(pool, workspace, base);
  expect(listFiles(work.root)).toHaveLength(3);
});

test('a workspace that was replaced by a link is rebuilt, and what the link led to is untouched', async () => {
  const { pool, workspace, base } = await openWorkspace(makeRepo(FILES));
  const other = makeRepo({ precious: '' });
  shell(workspace.parentDir, `rm -rf work; ln -s '${other.root}' work`);
  await expect(snapshot(pool, workspace)).rejects.toThrow('has been removed');
  await checkOut(pool, workspace, base);
  expect([listFiles(workspace.path).length, other.git('status', '--short')]).toEqual([3, '']);
});

describe('copy', () => {
  test('brings files, folders and globs afresh, and they are never committed', async () => {
    const repo = makeRepo(FILES).write({ '.env.local': '1', 'keys/a': 'key', 'src/local': '', 'src/a': 'dirty' });
    const copy = ['.env*', './keys/', 'src', 'absent'];
    expect(await missingCopies(repo.root, copy)).toEqual(['absent']);
    const { pool, workspace, work, base } = await openWorkspace(repo, { copy });
    expect(['.env.local', 'keys/a', 'src/a'].map((path) => work.read(path))).toEqual(['1', 'key', 'a\n']);
    work.commit({ '.gitignore': null, '.env.local': '2', absent: '', 'src/new': '' });
    expect(repo.files((await snapshot(pool, workspace)).tree)).toEqual(['b', 'src/a', 'src/new']);
    await checkOut(pool, workspace, base);
    expect(work.read('.env.local')).toBe('1');
  });

  test('never brings back a tracked file that a commit has deleted', async () => {
    const repo = makeRepo({ ...FILES, 'config/at-base': '', 'config/old/x': '', 'config/kept': '' });
    const { pool, workspace, work, base } = await openWorkspace(repo, { copy: ['config', 'b'] });
    const commit = sideCommit(repo, base, { b: null, 'config/at-base': null, 'config/old': null });
    repo.commit({ 'config/old': null, 'config/old/x': '', 'config/since': '' });
    repo.write({ 'config/local': '' }).git('rm', '--cached', 'config/at-base');
    await checkOut(pool, workspace, commit);
    expect(readdirSync(work.root).sort()).toEqual(['.git', '.gitignore', 'config', 'src']);
    expect(readdirSync(join(work.root, 'config')).sort()).toEqual(['kept', 'local']);
  });

  test('makes links that led into the checkout lead into the workspace', async () => {
    const [repo, outside] = [makeRepo(FILES), new Repo(tempDir()).write({ tool: 'outside' })];
    repo.write({ 'src/a': 'dirty', 'deps/own': 'own', '../beside': 'beside' });
    symlinkSync(repo.root, join(outside.root, 'way back'));
    const links = {
      'deps/absolute': join(repo.root, 'src/a'),
      'deps/relative': '../src/a',
      'deps/around': '../../my repo/src/a',
      'deps/indirect': join(outside.root, 'way back/src/a'),
      'deps/tool': join(outside.root, 'tool'),
      'deps/beside': '../../beside',
      'deps/sibling': 'own',
      current: 'src',
    };
    for (const [path, target] of Object.entries(links)) symlinkSync(target, join(repo.root, path));
    const { work } = await openWorkspace(repo, { copy: ['deps', 'current'] });
    work.write({ 'src/a': 'here', 'deps/own': 'copy' });
    const paths = Object.keys(links).map((path) => path.replace('current', 'current/a'));
    expect(paths.map((path) => work.read(path)).join(' ')).toBe('here here here here outside beside copy here');
  });

  test('refuses to read from outside the repository', async () => {
    const repo = makeRepo().write({ '../secret': '' });
    symlinkSync('../secret', join(repo.root, 'link'));
    for (const path of ['../secret', join(repo.root, '../secret'), '../*', 'link', '.git/config', '.']) {
      await expect(openWorkspace(repo, { copy: [path] })).rejects.toMatchObject({ kind: 'badInput' });
    }
  });

  test('refuses to write through a link in the commit', async () => {
    const [repo, outside] = [makeRepo(), tempDir()];
    symlinkSync(outside, join(repo.root, 'config'));
    repo.commit();
    repo.write({ config: null, 'config/.env': 'secret' });
    await expect(openWorkspace(repo, { copy: ['config/.env'] })).rejects.toMatchObject({ kind: 'badInput' });
    expect(readdirSync(outside)).toEqual([]);
  });
});

describe("agents' untracked instructions and settings", () => {
  const TRACKED = { '.gitignore': 'CLAUDE*.md\nnode_modules\n', '.claude/settings.json': '{}', 'src/a': '' };
  const BROUGHT = ['CLAUDE.md', 'src/CLAUDE.local.md', 'src/agents.md', 'src/.claude/skills/db/SKILL.md'];
  BROUGHT.push('.claude/settings.local.json', '.claude/skills/cache/SKILL.md', '.codex/config.toml');
  const LEFT = ['notes.md', 'node_modules/a/CLAUDE.md', 'draft/AGENTS.md', '.claude/worktrees/a/b', '.codex/auth.json'];
  const checkout = () =>
    makeRepo(TRACKED).write(Object.fromEntries([...BROUGHT, ...LEFT].map((path) => [path, 'mine'])));

  test('come afresh at any depth, without state or logins, and are never committed', async () => {
    const { pool, workspace, work, base } = await openWorkspace(checkout().write({ '.claude/settings.json': 'dirty' }));
    expect(listFiles(work.root)).toEqual([...Object.keys(TRACKED), ...BROUGHT].sort());
    expect(work.read('.claude/settings.json')).toBe('{}');
    work.commit({ '.gitignore': null, 'CLAUDE.md': 'edited', '.claude/rules/new.md': '' });
    const { tree } = await snapshot(pool, workspace);
    expect(new Repo(pool.refs.root).files(tree)).toEqual(['.claude/rules/new.md', '.claude/settings.json', 'src/a']);
    await checkOut(pool, workspace, base);
    expect(work.read('CLAUDE.md')).toBe('mine');
  });

  test('are not given to checks', async () => {
    const { work } = await openWorkspace(checkout(), { forChecks: true });
    expect(listFiles(work.root)).toEqual(Object.keys(TRACKED).sort());
  });

  test('give way to what a commit has in their place', async () => {
    const [repo, outside] = [checkout(), tempDir()];
    const { pool, workspace, work } = await openWorkspace(repo);
    shell(work.root, `rm -r src .codex; ln -s '${outside}' src; touch .codex; echo theirs > CLAUDE.md`);
    shell(work.root, 'git add --force CLAUDE.md');
    const commit = work.commit({ '.claude': null });
    repo.git('fetch', '--quiet', work.root, commit);
    await checkOut(pool, workspace, commit);
    expect([work.read('CLAUDE.md'), work.read('.codex'), readdirSync(outside)]).toEqual(['theirs\n', '', []]);
  });

  test('may be links, and an edit reaches nothing outside the workspace', async () => {
    const [repo, dotfiles] = [makeRepo({ 'AGENTS.md': 'old' }), new Repo(tempDir()).write({ 'rules/a.md': 'mine' })];
    const links = { 'CLAUDE.md': 'AGENTS.md', '.claude': dotfiles.root, 'GEMINI.md': 'absent' };
    for (const [path, target] of Object.entries(links)) symlinkSync(target, join(repo.root, path));
    const { work } = await openWorkspace(repo);
    expect(work.read('.claude/rules/a.md')).toBe('mine');
    work.write({ 'AGENTS.md': 'new', '.claude/rules/a.md': 'edited' });
    expect([work.read('CLAUDE.md'), dotfiles.read('rules/a.md')]).toEqual(['new', 'mine']);
  });
});

describe('the source may be', () => {
  const origin = makeRepo({ ...FILES, b: 'first' });
  origin.commit(FILES);
  origin.git('tag', 'v1');
  const changed = (repo: Repo, script: string) => {
    shell(repo.root, script);
    return repo;
  };
  const sha256 = () => {
    const repo = emptyRepo('--object-format=sha256').write(FILES);
    return changed(repo, 'git add .; git commit -m Start; git tag v1');
  };

  test.each([
    ['a shallow clone', () => origin.clone('--depth=1')],
    [
      'a worktree',
      () => new Repo(join(changed(origin.clone(), 'git worktree add --detach "../a tree"').root, '../a tree')),
    ],
    ['a sparse checkout', () => changed(origin.clone(), 'git sparse-checkout set --sparse-index none')],
    ['a repository with a split index', () => changed(origin.clone(), 'git config core.splitIndex true')],
    ['a SHA-256 repository', sha256],
  ])('%s', async (_, make) => {
    const repo = make();
    const before = repo.state();
    const { pool, workspace, work } = await openWorkspace(repo);
    expect(work.git('log', '--format=%H')).toBe(repo.git('log', '--format=%H'));
    expect(work.git('describe', '--tags')).toBe('v1');
    work.commit({ 'src/a': 'edited', 'src/c': '' });
    expect((await snapshot(pool, workspace)).tree).toBe(work.git('rev-parse', 'HEAD^{tree}'));
    expect(repo.state()).toEqual(before);
  });
});

test("the user's filters apply in both directions", async () => {
  const repo = makeRepo({ '.gitattributes': '*.txt filter=shout', 'a.txt': 'quiet' });
  repo.git('config', 'filter.shout.smudge', 'tr a-z A-Z');
  repo.git('config', 'filter.shout.clean', 'tr A-Z a-z');
  const { pool, workspace, work } = await openWorkspace(repo);
  expect(work.read('a.txt')).toBe('QUIET');
  work.write({ 'a.txt': 'LOUD' });
  expect(repo.git('cat-file', 'blob', `${(await snapshot(pool, workspace)).tree}:a.txt`)).toBe('loud');
});

test("a snapshot goes by the workspace's disk, and not by settings made for the checkout's", async () => {
  const repo = makeRepo({ 'button.js': 'x' });
  shell(repo.root, 'git config core.filemode false; git config core.ignorecase true; git config core.symlinks false');
  const { pool, workspace, work } = await openWorkspace(repo);
  shell(work.root, 'git mv button.js Button.js; touch run; chmod +x run; ln -s run link; git add .');
  const { tree } = await snapshot(pool, workspace);
  expect(repo.git('ls-tree', '--format=%(objectmode) %(path)', tree)).toBe('100644 Button.js\n120000 link\n100755 run');
  expect(work.git('write-tree')).toBe(tree);
});

test('a checkout and a snapshot start few git commands, and a checkout leaves unchanged files alone', async () => {
  const repo = makeRepo(FILES);
  const { env, calls } = wrapGit();
  const { pool, workspace, work, base } = await openWorkspace(repo, { refs: refsOf(repo, { env }) });
  expect(calls()).toBe(4);
  work.write({ b: 'edited', c: 'new' });
  await snapshot(pool, workspace);
  expect(calls()).toBe(4 + 4);
  // A file that is as new as the record of its checkout is not trusted, so the record is given a later time.
  const { ctimeMs } = statSync(join(work.root, 'src/a'));
  utimesSync(join(workspace.parentDir, 'written.json'), new Date(), new Date(Math.ceil(ctimeMs) + 1));
  await checkOut(pool, workspace, base);
  expect([calls(), statSync(join(work.root, 'src/a')).ctimeMs]).toEqual([4 + 4 + 3, ctimeMs]);
});

// A worker of the released build may take over a workspace too, so what is written must not change either.
test.each<[Marker, unknown]>([
  [
    { kind: 'work', base: 'abc', hostEpoch: 2 },
    { base: 'abc', moves: 2 },
  ],
  [{ kind: 'checks', key: 'a.checks.1' }, { sitting: 'a.checks.1' }],
  [{ kind: 'review', key: 'a.1.review' }, 'a.1.review'],
])('the marker %j is stored in the released format', async (marker, note) => {
  const workspace = { path: '', parentDir: tempDir() };
  await writeMarker(workspace, 'a', marker);
  expect(JSON.parse(new Repo(workspace.parentDir).read('note.json'))).toEqual({ format: 1, holder: 'a', note });
  expect([readMarker(workspace, 'a'), readMarker(workspace, 'b')]).toEqual([marker, undefined]);
});
