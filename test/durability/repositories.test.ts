// Awkward repositories, end to end. Each trait is tested alone in test/git.
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checks, Site, until } from '../support/cli';
import { makeRepo, Repo, tempDir } from '../support/repo';

const ALLOW = ['-c', 'protocol.file.allow=always'];

let site: Site;
let clone: Repo;

// A linked worktree of a shallow clone with a submodule. Its path and the home's have spaces and a quote.
beforeAll(async () => {
  const origin = makeRepo();
  origin.git(...ALLOW, 'submodule', 'add', makeRepo({ lib: 'library\n' }).root, 'vendor/my lib');
  origin.commit();
  clone = origin.clone('--depth=1');
  clone.git(...ALLOW, 'submodule', 'update', '--init');
  const tree = join(tempDir(), "it's a worktree");
  clone.git('worktree', 'add', tree, '-b', 'feature');
  site = await Site.open(new Repo(tree), { EXECGRAPH_HOME: join(tempDir(), "it's my state") });
});

const withLibrary = checks('grep -q library "vendor/my lib/lib"');

test('two runs at once both land, and leave both checkouts as they were', async () => {
  const before = [site.repo.state(), clone.state()];
  const graph = { ...withLibrary, nodes: { a: {}, b: { depends_on: ['a'] } } };
  const trials = ['first', 'second'].map((text) =>
    site.plan(graph, { a: [{ write: { 'a.txt': text }, waitFor: 'go' }] }),
  );
  const running = trials.map((trial) => trial.run());
  await until(() => trials.every((trial) => trial.calls().length === 1));
  expect(await site.cli('status')).toMatchObject({ code: 2, stderr: expect.stringContaining('Several runs are open') });
  for (const trial of trials) trial.open('go');

  expect((await Promise.all(running)).map(({ code }) => code)).toEqual([0, 0]);
  expect(trials.map((trial) => [trial.read('a.txt'), ...trial.landed()])).toEqual([
    ['first', 'a', 'b'],
    ['second', 'a', 'b'],
  ]);
  expect([site.repo.state(), clone.state()]).toEqual(before);
  clone.git('fsck', '--strict');

  // A new request never resumes an old run.
  expect(await trials[0].run()).toMatchObject({ code: 2, stderr: expect.stringContaining('needs a new --id') });
});

test('a branch that is checked out stays put, and status says that it lags', async () => {
  const trial = await site.plan({ nodes: { a: {} } }, { a: [{ usual: true, waitFor: 'go' }] }).start();
  clone.git('switch', trial.branch);
  trial.open('go');
  const { code, json } = await trial.watch();
  expect([code, json.branch_lags, trial.landed(), clone.git('status', '--short')]).toEqual([0, true, [], '']);
  expect(clone.files(json.tip)).toContain('a.txt');
  clone.git('switch', 'main');
});

test('clean shows what it would remove, spares open runs, and keeps unlanded work unless told', async () => {
  const working = { a: [{ write: { 'a.txt': 'half\n' }, waitFor: 'go' }] };
  const [ended, open] = [0, 1].map(() => site.plan({ nodes: { a: {} } }, working));
  await Promise.all([ended.start(), open.start()]);
  await until(() => ended.calls()[0] && open.calls()[0]);
  await ended.cli('cancel');
  const work = `refs/execgraph/runs/${ended.id}/work/a`;
  const { folders } = (await ended.cli('clean', '--json')).json.runs[0];
  expect(folders.map(({ kind }) => kind)).toEqual(['logs']);

  const { stdout: shown } = await site.cli('clean');
  expect([shown.includes(folders[0].path), shown.includes(work), shown.includes(open.id)]).toEqual([true, true, false]);
  expect(existsSync(folders[0].path)).toBe(true);
  expect((await open.cli('clean', '--yes')).code).toBe(2);

  await site.cli('clean', '--yes');
  expect([existsSync(folders[0].path), site.repo.git('show', `${work}:a.txt`)]).toEqual([false, 'half']);
  expect((await ended.cli('diff', 'a')).stdout).toContain('+half');

  await site.cli('clean', '--yes', '--unlanded');
  expect(site.repo.git('for-each-ref', work)).toBe('');
  expect((await ended.status()).nodes[0].work).toBeNull();
  expect(await ended.cli('report')).toMatchObject({ code: 0, stdout: expect.not.stringContaining(work) });

  open.open('go');
  expect([(await open.watch()).code, open.landed()]).toEqual([0, ['a']]);
});

test('every record has a format version, and a newer or a damaged one is refused by name', async () => {
  const trial = site.plan({ nodes: { a: checks('true') } }, { a: [{ usual: true }] });
  await trial.run();
  const runDir = dirname((await trial.cli('clean', '--json')).json.runs[0].folders[0].path);
  const records = (readdirSync(runDir, { recursive: true }) as string[]).filter((name) => name.endsWith('.json'));
  const plan = site.repo.git('show', `refs/execgraph/runs/${trial.id}/records:plans/${(await trial.status()).plan}`);
  const texts = [plan, ...records.map((name) => readFileSync(join(runDir, name), 'utf8'))];
  expect(new Set(texts.map((text) => JSON.parse(text).format))).toEqual(new Set([1]));

  const claim = records.find((name) => /^jobs\/a\..*claim/.test(name));
  for (const [name, ...command] of [
    ['run.json', 'status'],
    ['status.json', 'status'],
    ['accounts/a.json', 'report'],
    [claim, 'logs', 'a'],
  ] as [string, string][]) {
    const file = join(runDir, name);
    const text = readFileSync(file, 'utf8');
    writeFileSync(file, text.replace('"format":1', '"format":2'));
    expect(await trial.cli(...command)).toMatchObject({
      code: 1,
      stderr: `${file} has format 2, and this execgraph reads format 1. Upgrade execgraph.\n`,
    });
    writeFileSync(file, text);
  }
  const status = join(runDir, 'status.json');
  const text = readFileSync(status);
  appendFileSync(status, '\0');
  expect(await trial.cli('status')).toMatchObject({ code: 1, stderr: expect.stringContaining(`${status} is damaged`) });
  writeFileSync(status, text);
});
