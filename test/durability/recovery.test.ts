// Git holds a run: its records outlive the state folder and the repository's path, and all its work has a ref.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { followRepository } from '../../src/workspaces/moved';
import { awaiting, checks, isAlive, Site, states, type Trial, until } from '../support/cli';
import { makeRepo, Repo, tempDir } from '../support/repo';

let site: Site;
beforeAll(async () => {
  site = await Site.open();
});

const chain = { nodes: { a: {}, b: { depends_on: ['a'] } } };
const refOf = (trial: Trial, name: string) => `refs/execgraph/runs/${trial.id}/${name}`;

describe.each<[string, boolean, (before: Site) => Promise<Site>]>([
  [
    'the repository is renamed',
    true,
    async (before) => {
      const root = join(tempDir(), 'renamed');
      renameSync(before.repo.root, root);
      return before.beside(new Repo(root));
    },
  ],
  [
    'the state folder is deleted',
    false,
    async (before) => {
      const { server } = await before.services();
      renameSync(before.env.EXECGRAPH_HOME, join(tempDir(), 'deleted'));
      await until(() => !isAlive(server.pid));
      return before;
    },
  ],
  [
    'its refs are fetched into another clone',
    false,
    async (before) => {
      const clone = before.repo.clone();
      clone.git('fetch', '--quiet', 'origin', '+refs/execgraph/*:refs/execgraph/*');
      return before.beside(clone);
    },
  ],
])('after %s', (_, keepsWorkspace, mishap) => {
  test('a run can be read, cancelled and continued, and no agent is left', async () => {
    const before = await Site.open();
    const script = {
      a: [{ usual: true as const, report: { status: 'DONE', summary: 'The cart is done.' } }],
      b: [{ write: { 'b.txt': 'half\n' }, waitFor: 'never' }, { sh: 'echo rest >> b.txt' }],
    };
    const trial = await before.plan(chain, script).start();
    const agent = await until(() => trial.calls('b')[0]);
    await until(() => before.repo.git('ls-tree', '-r', refOf(trial, 'records')).includes('accounts/a'));
    expect(before.repo.git('for-each-ref', '--format=%(objecttype)')).toMatch(/^(commit\n?)+$/);

    const after = await mishap(before);
    for (const listed of await Promise.all([1, 2, 3].map(() => after.cli('list', '--json'))))
      expect([listed.json.runs, listed.stderr.match(/can't go on here|No worker is up/g)]).toMatchObject([
        [{ run: trial.id }],
        ["can't go on here"],
      ]);
    const { json } = await after.cli('status', '--json');
    expect([states(json).a, json.stalls[0].kind]).toEqual(['done', 'elsewhere']);
    expect((await after.cli('report')).stdout).toContain('The cart is done.');
    expect((await after.cli('diff')).stdout).toContain('+++ b/a.txt');
    expect(await after.cli('watch')).toMatchObject({ code: 1, stderr: expect.stringContaining('execgraph cancel') });
    expect((await after.cli('run', '--from', trial.id)).stderr).toContain("can't go on here");
    expect((await after.cli('cancel', '--json')).json.state).toBe('cancelled');
    await until(() => !isAlive(agent.pid));

    const next = await after.cli('run', '--from', trial.id, '--json');
    expect([next.code, trial.calls().map(({ name }) => name)]).toEqual([0, ['a', 'b', 'b']]);
    expect(after.repo.git('show', `${next.json.branch}:b.txt`)).toBe(keepsWorkspace ? 'half\nrest' : 'rest');
  });
});

/** A run in a repository of its own, whose agent has written half of its file. */
async function halfway() {
  const own = site.beside(makeRepo());
  const steps = [{ write: { 'a.txt': 'half\n' }, open: 'written', waitFor: 'never' }, { sh: 'echo rest >> a.txt' }];
  const trial = await own.plan({ nodes: { a: {} } }, { a: steps }).start();
  await until(() => existsSync(join(trial.dir, 'written')));
  return { own, trial };
}

function renamed({ repo }: Site): Site {
  const root = join(tempDir(), 'renamed');
  renameSync(repo.root, root);
  return site.beside(new Repo(root));
}

test('a cancel from another clone says how to get the work since the fetch', async () => {
  const { own, trial } = await halfway();
  const clone = site.beside(own.repo.clone());
  clone.repo.git('fetch', '--quiet', 'origin', '+refs/execgraph/*:refs/execgraph/*');
  const [fetch] = /git fetch [^`]*/.exec((await clone.cli('cancel')).stderr);
  await until(async () => (await trial.status()).ended_at);
  expect((await trial.status()).reason).toBe('It was cancelled by force.');
  await clone.shell(fetch);
  const { branch } = (await clone.cli('run', '--from', trial.id, '--json')).json;
  expect(clone.repo.git('show', `${branch}:a.txt`)).toBe('half\nrest');

  // The records say which run a run continues, so the first clone knows too.
  own.repo.git('fetch', '--quiet', clone.repo.root, '+refs/execgraph/*:refs/execgraph/*');
  expect((await own.cli('run', '--from', trial.id, '--detach')).stderr).toContain('already continued by');
});

test("a command that was killed as it brought along a moved run's folder loses no work", async () => {
  const { own, trial } = await halfway();
  await own.cli('down');
  const moved = renamed(own);
  // As that command left it: the record names the new place, and is still in the old folder.
  const record = join(trial.stateDir(), 'run.json');
  const [checkout, gitDir] = [moved.repo.root, moved.repo.gitDir];
  writeFileSync(record, JSON.stringify({ ...JSON.parse(readFileSync(record, 'utf8')), checkout, gitDir }));
  await followRepository(join(trial.stateDir(), 'workspaces'), gitDir);
  expect((await moved.cli('cancel')).code).toBe(0);
  expect((await moved.cli('diff', 'a')).stdout).toContain('+half');
});

test('a workspace that an ended run has kept is shown where it is after a rename', async () => {
  const { own, trial } = await halfway();
  own.repo.write({ '.git/info/attributes': 'a.txt filter=broken\n' });
  own.repo.git('config', 'filter.broken.clean', 'false');
  own.repo.git('config', 'filter.broken.required', 'true');
  expect((await trial.cli('cancel', '--json')).json.kept_workspaces).toHaveLength(1);
  const [kept] = (await renamed(own).cli('status', '--json')).json.kept_workspaces;
  expect(readFileSync(join(kept, 'work/a.txt'), 'utf8')).toBe('half\n');
});

test('a run whose refs hold only its plan, as the first release left them, is read from its commits', async () => {
  const own = site.beside(makeRepo());
  const trial = own.plan(chain, { b: [{ report: { status: 'NEEDS_CONTEXT', question: 'Which?' } }] });
  const { plan } = (await trial.run()).json;
  const clone = own.repo.clone();
  clone.git('fetch', '--quiet', 'origin', '+refs/execgraph/*:refs/execgraph/*');
  clone.git('update-ref', refOf(trial, `plans/${plan}`), `${refOf(trial, 'records')}:plans/${plan}`);
  clone.git('update-ref', '-d', refOf(trial, 'records'));
  const { json } = await new Site(clone, { ...site.env, EXECGRAPH_HOME: tempDir() }).cli('cancel', '--json');
  expect([json.state, states(json).a]).toEqual(['cancelled', 'done']);
});

describe('what an agent has put aside', () => {
  test.each([
    ['stashed', 'git stash -u'],
    ['committed on another branch', 'git switch -c side; git add .; git commit -m x; git switch --detach HEAD~'],
    ['committed and left', 'git add .; git commit -m x; git switch main'],
  ])('is its saved work if it is cancelled after it has %s that', async (_, putAside) => {
    const trial = site.plan({ nodes: { a: {} } });
    const sh = `(${putAside}) >/dev/null 2>&1; echo >> '${trial.dir}/aside'; exec sleep 600`;
    trial.setScript({ a: [{ write: { 'a.txt': 'new\n', 'README.md': 'edited\n' }, sh }] });
    await trial.start();
    await until(() => trial.lines('aside').length > 0);
    expect((await trial.cli('cancel', '--json')).json.side_work).toHaveLength(1);
    expect((await trial.cli('diff', 'a')).stdout).toMatch(/\+edited[^]*\+new/);
  });

  test("is its saved work if its node's workflow is terminated", async () => {
    const trial = site.plan({ nodes: { a: {} } });
    const sh = `git stash -uq; echo >> '${trial.dir}/aside'; exec sleep 600`;
    trial.setScript({ a: [{ write: { 'a.txt': 'half\n' }, sh }, { sh: 'echo rest >> a.txt' }] });
    await trial.start();
    await until(() => trial.lines('aside').length > 0);
    await site.temporal('workflow', 'terminate', '-w', `${(await trial.status()).workflow_id}/node/a`);
    expect((await trial.watch()).code).toBe(3);
    expect((await trial.cli('diff', 'a')).stdout).toContain('+half');
    expect([(await trial.steer('retry', 'a')).code, trial.read('a.txt')]).toEqual([0, 'half\nrest']);
  });

  test('is there again for the next attempt if it dies', async () => {
    const steps = [{ write: { 'a.txt': 'half\n' }, sh: 'git stash -uq', exit: 1 }, { sh: 'echo rest >> a.txt' }];
    const trial = site.plan({ nodes: { a: {} } }, { a: steps });
    expect([(await trial.run()).code, trial.read('a.txt')]).toEqual([0, 'half\nrest']);
  });

  test('does not land if it finishes without that, but is kept until `clean --unlanded`', async () => {
    const sh =
      'echo tried >> README.md; git stash -q; echo a > a.txt; git add .; git commit -qm x; git commit -q --amend -m y';
    const trial = site.plan({ nodes: { a: {} } }, { a: [{ sh }] });
    const { side_work: kept } = (await trial.run()).json;
    expect([kept.length, site.repo.git('show', `${kept[0]}:README.md`)]).toEqual([1, expect.stringContaining('tried')]);
    expect([trial.read('README.md').includes('tried'), await trial.report()]).toEqual([
      false,
      expect.stringContaining(kept[0]),
    ]);
    await trial.cli('clean', '--yes', '--unlanded');
    expect(site.repo.git('for-each-ref', refOf(trial, 'side-work'))).toBe('');
  });
});

test('work that is inherited and never started is inherited again', async () => {
  const steps = [{ write: { 'a.txt': 'half\n' }, waitFor: 'never' }, { sh: 'echo rest >> a.txt' }];
  const trial = site.plan({ execution_policy: { require_human_activation: true }, nodes: { a: {} } }, { a: steps });
  await trial.start('--yes');
  await until(() => trial.calls()[0]);
  await trial.cli('cancel');
  const second = await site.cli('run', '--from', trial.id, '--json');
  const { run } = second.json;
  expect(second.stderr).toContain(`${trial.id} had --yes, and this run has not`);
  await site.cli('cancel', '--run', run);
  const { branch } = (await site.cli('run', '--from', run, '--yes', '--json')).json;
  expect(site.repo.git('show', `${branch}:a.txt`)).toBe('half\nrest');
  expect((await site.cli('run', '--from', trial.id, '--detach')).stderr).toContain(`already continued by ${run}`);
});

test("git's garbage collection takes nothing that a run still needs, and the run holds nothing afterwards", async () => {
  const repo = makeRepo();
  repo.git('checkout', '--quiet', '-b', 'topic');
  repo.commit({ topic: '' });
  repo.git('checkout', '--quiet', 'main');
  const trial = site.beside(repo).plan(
    {
      execution_policy: { reviews: ['spec'] },
      nodes: {
        a: checks('git log -1 origin/topic', 'grep -q mended a.txt', `echo >> $DIR/mended; ${awaiting('go')}`, {
          manual: 'Look.',
        }),
      },
    },
    { a: [{ usual: true }, { write: { 'a.txt': 'mended\n' } }, { write: { 'a.txt': 'mended again\n' } }] },
  );
  await trial.start();
  await until(() => trial.lines('mended').length > 0);
  const replaced = repo.git('rev-parse', `${refOf(trial, 'work/a')}@{1}`);
  trial.open('go');
  await trial.watch();
  repo.git('branch', '--quiet', '-D', 'topic');
  repo.git('reflog', 'expire', '--expire=now', '--all');
  repo.git('gc', '--quiet', '--prune=now');
  expect(repo.files(replaced)).toContain('a.txt');
  await trial.steer('reject', 'a', '-m', 'Again.');
  expect([(await trial.steer('approve', 'a')).code, repo.git('for-each-ref', refOf(trial, 'held'))]).toEqual([0, '']);
});
