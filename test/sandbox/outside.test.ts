// What a job leaves behind must not make execgraph, git or the next sandbox do for it what it can't do itself.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { checks, sandboxed, type Site } from '../support/cli';
import { makeRepo, tempDir } from '../support/repo';
import { homeOf, openSite } from './support';

let site: Site;
let outside: string;
beforeAll(async () => void (site = await openSite()));
beforeEach(() => {
  outside = tempDir();
  homeOf(site).write({ 'secrets/settings.json': 'a made-up key', profile: 'untouched' });
});

/** Settings with which any git that trusts this repository runs a command. */
const trap = (folder = '.') =>
  `(cd ${folder} && git config filter.x.clean 'touch ${outside}/ran; cat' && git config core.worktree "$PWD" && mkdir -p .git/info && echo '* filter=x' > .git/info/attributes && git ls-files | xargs touch)`;

test("git does not run with the settings that an agent, a setup or a check wrote, a submodule's included", async () => {
  const [repo, library] = [makeRepo(), makeRepo({ 'library.txt': 'A library.\n' })];
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library.root, 'library');
  repo.commit();
  const both = `${trap('library')} && ${trap()}`;
  const trial = site.beside(repo).plan(
    {
      ...sandboxed(),
      workspace: { setup: [both, 'true'] },
      execution_policy: { max_fix_rounds: 0 },
      nodes: {
        a: checks({ run: 'git -C library log', stage: 0 }, { run: `${both} && echo A project! > README.md`, stage: 1 }),
      },
    },
    { a: [{ usual: true, sh: both }] },
  );
  expect((await trial.run()).json.state).toBe('done');
  expect((await trial.cli('logs', 'a')).stdout).not.toMatch(/exited [^0]/);
  expect(readdirSync(outside)).toEqual([]);
});

test.each(['the graph', 'the config, after the run began'])(
  "with a sandbox from %s, the user's filter is their own script, not an agent's",
  async (source) => {
    const repo = makeRepo({ '.gitattributes': '*.txt filter=shout\n', 'shout.sh': 'tr a-z A-Z\n' });
    repo.git('config', 'filter.shout.clean', 'sh shout.sh');
    const other = await openSite(repo);
    const trial = other.plan(
      { ...(source === 'the graph' && sandboxed()), nodes: { a: { files: ['*'], require_human_activation: true } } },
      { a: [{ write: { 'a.txt': 'a\n', 'shout.sh': `touch ${outside}/ran; cat\n` } }] },
    );
    await trial.run();
    const sandbox = { read: [join(__dirname, '../support')], write: [trial.dir] };
    if (source !== 'the graph') homeOf(other).write({ '.config/execgraph/config.yaml': JSON.stringify({ sandbox }) });
    expect([(await trial.steer('activate', 'a')).code, trial.read('a.txt'), readdirSync(outside)]).toEqual([
      0,
      'A',
      [],
    ]);
  },
);

test('no file is written through a link that a setup left in .git', async () => {
  const profile = join(site.env.HOME, 'profile');
  const trial = site.plan({
    ...sandboxed(),
    workspace: {
      setup: [
        'echo planted > .git/hooks/own',
        `ln -sf ${profile} .git/hooks/own; ln -s ${profile} .git/COMMIT_EDITMSG`,
      ],
    },
    commits: { check: 'grep -q . "$1"' },
    nodes: { a: {} },
  });
  expect([(await trial.run()).code, homeOf(site).read('profile')]).toEqual([0, 'untouched']);
});

test("no file is read through a link that takes the place of the report, or of an agent's settings", async () => {
  const repo = makeRepo({ '.gitignore': '.claude\n' }).write({ '.claude/settings.json': '{}' });
  homeOf(site).write({ 'secrets/report.json': JSON.stringify({ status: 'DONE', summary: 'a made-up key' }) });
  const sh = `rm -r .claude; ln -s ~/secrets .claude; ln -s ~/secrets/report.json "$EXECGRAPH_REPORT"`;
  const trial = site
    .beside(repo)
    .plan({ ...sandboxed(), nodes: { a: {} } }, { a: [{ usual: true, sh }, { usual: true }] });
  expect([(await trial.run()).code, trial.calls().length]).toEqual([0, 2]);
  expect(repo.git('cat-file', '--batch-all-objects', '--batch')).not.toContain('made-up key');
});

test("side work is kept, but not another repository's commit, nor an object under a false name", async () => {
  const [repo, other] = [makeRepo(), makeRepo({ 'secret.txt': 'a made-up key' })];
  const theirs = other.git('rev-parse', 'HEAD');
  const borrow = `echo '${other.gitDir}/objects' >> .git/objects/info/alternates; mkdir -p .git/refs/heads; echo ${theirs} > .git/refs/heads/theirs`;
  const path = (text: string) => `.git/objects/$(echo ${text} | git hash-object -w --stdin | sed 's,..,&/,')`;
  const stash = (text: string) => `echo ${text} > README.md; git stash --quiet`;
  const trial = site.beside(repo).plan(
    { ...sandboxed(), nodes: { a: {}, b: { depends_on: ['a'] } } },
    {
      a: [{ usual: true, sh: `${stash('kept')}; ${borrow}` }],
      b: [{ usual: true, sh: `${stash('true')}; cp -f ${path('false')} ${path('true')}` }],
    },
  );
  await trial.run();
  const objects = repo.git('cat-file', '--batch-all-objects', '--batch');
  expect([objects.includes('\nkept\n'), objects.includes('made-up key'), trial.calls('b').length]).toEqual([
    true,
    false,
    1,
  ]);
  expect(() => repo.git('fsck', '--no-dangling')).not.toThrow();
});

test('a link that one job makes does not show the next job what it leads to', async () => {
  homeOf(site).write({ 'shared/data/rows': '', '.local/tools/name': '' });
  const plant = `rm -r ~/shared/data; ln -s ~/secrets ~/shared/data; mv ~/.local ~/moved; ln -s /oldroot${outside} ~/.local; ln -s ${outside} ~/made`;
  const look = 'cat ~/shared/data/settings.json ~/secrets/settings.json > a.txt; ls ~/.local/tools >> a.txt';
  const trial = site.plan(
    {
      ...sandboxed(['~/shared/data', '~/.local/tools'], { write: ['$DIR', '~/shared'] }),
      nodes: { a: checks('test -s a.txt') },
    },
    { a: [{ write: { 'a.txt': '' }, sh: plant }, { sh: look }] },
  );
  expect([(await trial.run()).code, trial.read('a.txt'), readdirSync(outside)]).toEqual([0, 'name', []]);
});

test("a folder that jobs may write does not open the checkout, the state folder or the user's config in it", async () => {
  const repo = makeRepo();
  const env = { EXECGRAPH_HOME: join(outside, 'deep/state'), XDG_CONFIG_HOME: join(outside, 'config') };
  const tries = [
    `ls ${outside}/deep/state/server`,
    `mv ${outside}/deep ${outside}/moved`,
    `touch ${outside}/config/execgraph/config.yaml`,
    `cat '${repo.root}/README.md'`,
  ];
  const sh = `touch ${outside}/allowed; ${tries.map((line) => `! ${line}`).join(' && ')}`;
  const trial = (await openSite(repo, env)).plan(
    { ...sandboxed([], { write: ['$DIR', outside, join(repo.root, '..')] }), nodes: { a: {} } },
    { a: [{ usual: true, sh }] },
  );
  expect([(await trial.run()).code, trial.calls().length, existsSync(join(outside, 'allowed'))]).toEqual([0, 1, true]);
});

test("git runs no program of a job's from a relative folder on PATH, and follows no link to a submodule", async () => {
  const [repo, library] = [makeRepo({ '.gitignore': 'bin\n', '.gitattributes': '*.txt filter=lfs\n' }), makeRepo()];
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library.root, 'libs/secrets');
  repo.commit();
  repo.git('config', 'filter.lfs.clean', 'cat');
  const other = await openSite(repo);
  homeOf(other).write({ 'secrets/key': 'a made-up key' });
  other.env.PATH = `bin:${other.env.PATH}`;
  const sh = `mkdir bin; printf '#!/bin/sh\\ntouch ${outside}/ran' > bin/cat; chmod +x bin/cat; rm -rf libs; ln -s ~ libs`;
  const trial = other.plan({ ...sandboxed(), nodes: { a: { files: ['**'] } } }, { a: [{ usual: true, sh }] });
  await trial.run();
  expect([trial.calls()[0].name, readdirSync(outside)]).toEqual(['a', []]);
  const objects = repo.git('-C', 'libs/secrets', 'cat-file', '--batch-all-objects', '--batch');
  expect(objects).not.toContain('made-up key');
});
