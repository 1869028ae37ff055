// A setup that is out of date: the checks at the end and `verify` find it.
import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { awaiting, checks, gates, isAlive, Site, type Trial, until } from '../support/cli';
import { makeRepo, tempDir } from '../support/repo';

let site: Site;
beforeAll(async () => {
  site = await Site.open(makeRepo({ '.gitignore': 'dist\n', lock: '1\n', 'src/a': 'good\n' }));
});

const BUILD = 'cp -R src dist';
const TEST = { name: 'tests', run: '! grep -R BAD dist' };
const chain = { a: {}, b: { depends_on: ['a'], files: ['src'] }, c: { depends_on: ['b'] }, d: { depends_on: ['c'] } };
const breaksThenMends = { b: [{ write: { 'src/a': 'BAD\n' } }, { write: { 'src/a': 'mended\n' } }] };
const commitOf = async (trial: Trial, id: string) => (await trial.status()).nodes.find((node) => node.id === id).commit;

describe('a setup that builds from files that are not among its inputs', () => {
  let trial: Trial;
  let status;
  beforeAll(async () => {
    trial = site.plan(
      { workspace: { setup: { run: BUILD, inputs: ['lock'] } }, ...checks(TEST), nodes: chain },
      breaksThenMends,
    );
    status = (await trial.run()).json;
  });

  test('stops the run at a gate that names the first commit that fails, and the step', async () => {
    expect(gates(status)).toEqual(['run/1 final']);
    expect(status.gates[0].question).toContain(`new workspace is ${(await commitOf(trial, 'b')).slice(0, 8)}, of b.`);
    expect(status.gates[0].question).toContain(`Suspect the setup \`${BUILD}\``);
  });

  test('is found by verify, with no server, which leaves the repository as it was', async () => {
    expect((await trial.steer('approve', 'run')).json).toMatchObject({ state: 'done', failing_checks: ['tests'] });
    expect((await trial.cli('status')).stdout).toContain('finish with these failing: tests');
    expect(await trial.report()).toMatch(/## Needs a person\s+- `tests` fails on the tip/);
    await site.cli('down');
    const [before, TMPDIR] = [site.repo.state(), tempDir()];
    const { code, json } = await site.cliWith({ TMPDIR }, 'verify', '--run', trial.id, '--all', '--json');
    expect([code, json.ok, json.tip]).toEqual([1, false, status.tip]);
    expect(json.commits.map(({ nodes, ok }) => `${nodes} ${ok}`)).toEqual(['a true', 'b false', 'c false', 'd false']);
    expect(json.commits[1].failures).toEqual([
      { name: 'tests', of: 'whole_tree', how: 'exited with 1', output: 'dist/a:BAD' },
    ]);
    expect([site.repo.state(), readdirSync(TMPDIR)]).toEqual([before, []]);

    const tip = await trial.cli('verify');
    expect([tip.code, tip.stdout]).toEqual([
      1,
      expect.stringMatching(/^FAILED \w+ d\n[^]*dist\/a:BAD[^]*fails in a fresh clone/),
    ]);
    expect((await trial.cli('status')).stdout).toContain('No worker is up');
  });
});

test('a setup that the work breaks is for a fix round', async () => {
  const setup = { run: `${BUILD} && ${TEST.run}`, inputs: ['src'] };
  const trial = site.plan(
    { workspace: { setup }, ...checks('true'), nodes: { b: { files: ['src'] } } },
    breaksThenMends,
  );
  expect([(await trial.run()).code, trial.read('src/a')]).toEqual([0, 'mended']);
  expect(trial.calls()[1].prompt).toMatch(/The setup .* exited with 1:\s+dist\/a:BAD/);
});

test('a setup that fails without the work too is for a person, and one that fails once is run again', async () => {
  const run = 'if [ -f $DIR/down ] || rm $DIR/hiccup; then exit 1; fi';
  const trial = site.plan({ workspace: { setup: { run, inputs: ['**'] } }, ...checks('true'), nodes: { a: {} } });
  trial.setScript({ a: [{ usual: true, open: 'down' }] });
  expect([gates((await trial.run()).json), trial.calls().length]).toEqual([['a/1 blocked'], 1]);
  renameSync(join(trial.dir, 'down'), join(trial.dir, 'hiccup'));
  expect([(await trial.steer('retry', 'a')).code, trial.calls().length]).toEqual([0, 1]);
});

test('a check that failed on the base is traced to the commit that broke it again', async () => {
  const setup = { run: BUILD, inputs: ['lock'] };
  const nodes = {
    ...chain,
    b: { depends_on: ['a'], files: ['src', 'lock'] },
    c: { depends_on: ['b'], files: ['src'] },
  };
  const trial = site.plan(
    { workspace: { setup }, ...checks('grep -q mended dist/a'), nodes },
    { b: [{ write: { 'src/a': 'mended\n', lock: '2\n' } }], c: [{ write: { 'src/a': 'BAD\n' } }] },
  );
  const { json } = await trial.run('--allow-red-base');
  expect(json.gates[0].question).toMatch(/new workspace is \w+, of c\./);
  await trial.cli('cancel');
});

test('a graph in which nothing is checked with a fresh setup gets a warning', async () => {
  const trial = site.plan({ workspace: { setup: BUILD }, nodes: { a: checks(TEST) } });
  expect((await site.cli('doctor', trial.file)).stdout).toMatch(/warning checks: The graph has no whole-tree check/);
});

test('the checks at the end run in a workspace of their own, and a cause outside the repository is told apart', async () => {
  const trial = site.plan({
    workspace: { setup: 'pwd >> $DIR/setups' },
    ...checks('pwd >> $DIR/checks; [ $(wc -l < $DIR/checks) -lt 3 ] || test -f $DIR/mended'),
    nodes: { a: {} },
  });
  expect((await trial.run()).json.gates[0].question).toContain("fails on the run's base too");
  const [base, landing, end] = trial.lines('checks');
  expect([base === landing, end === landing, trial.lines('setups').includes(end), existsSync(end)]).toEqual([
    true,
    false,
    true,
    false,
  ]);
  trial.open('mended');
  expect((await trial.steer('retry', 'run')).code).toBe(0);
});

describe('verify', () => {
  test("runs each node's own checks on its commit, in a real clone, and excuses what the run excused", async () => {
    const isClone = 'git reflog --all | grep -q clone: && ! git push -q origin HEAD:refs/heads/x';
    const own = (id: string, other: string) =>
      checks({ name: id, run: `test -f ${id}.txt && [ -z "$VERIFYING" ] || { ${isClone} && ${other}; }` });
    const trial = site.plan({
      ...checks({ name: 'red', run: 'test -f b.txt' }),
      nodes: { a: own('a', 'test ! -f b.txt'), b: { ...own('b', 'true'), depends_on: ['a'] } },
    });
    expect((await trial.run('--allow-red-base')).code).toBe(0);
    const { code, json } = await site.cliWith({ VERIFYING: '1' }, 'verify', '--run', trial.id, '--all', '--json');
    expect(json.commits).toMatchObject([
      { nodes: ['a'], ok: true, passed: ['a'], excused_checks: ['red'] },
      { nodes: ['b'], ok: true, passed: ['b', 'red'], excused_checks: [] },
    ]);
    expect(code).toBe(0);
  });

  test('works in another clone that has the refs, under the last plan, on the branch as it stands', async () => {
    const nodes = { a: { require_human_activation: true } };
    const trial = site.plan({ ...checks('true'), nodes });
    await trial.run();
    trial.setGraph({ ...checks('! grep -s BAD a.txt'), nodes: { a: {} } });
    expect((await trial.steer('replan', trial.file)).code).toBe(0);

    const clone = site.repo.clone();
    const other = await Site.open(clone);
    const verify = () => other.cli('verify', '--run', trial.id, '--json');
    expect(await verify()).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("'+refs/execgraph/*:refs/execgraph/*'"),
    });
    clone.git('fetch', '--quiet', 'origin', 'refs/execgraph/*:refs/execgraph/*');
    expect((await verify()).json).toMatchObject({ ok: true, commits: [{ passed: ['! grep -s BAD a.txt'] }] });
    clone.git('checkout', '--quiet', trial.branch);
    const commit = clone.commit({ 'a.txt': 'BAD\n' });
    const { code, json, stderr } = await verify();
    expect([code, json.commits, stderr]).toMatchObject([
      1,
      [{ commit, nodes: [] }],
      expect.stringContaining('has changed'),
    ]);

    clone.git('push', '--quiet', 'origin', trial.branch);
    clone.git('checkout', '--quiet', 'main');
    clone.git('branch', '--quiet', '-D', trial.branch);
    expect(await verify()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`origin/${trial.branch} has changed`),
    });
    site.repo.git('branch', '--force', trial.branch, 'main');
    expect((await trial.cli('verify', '--json')).json.tip).toBe(site.repo.git('rev-parse', 'main'));
  });

  test('shows the base branch as the run saw it, though it has moved since', async () => {
    const repo = makeRepo();
    const changed = ['main', 'origin/main', 'origin/HEAD'].map((ref) => `[ "$(git diff --name-only ${ref})" = a.txt ]`);
    const trial = site.beside(repo).plan({ nodes: { a: checks(['git fetch -q origin', ...changed].join(' && ')) } });
    expect((await trial.run()).code).toBe(0);
    repo.git('merge', '--quiet', trial.branch);
    expect((await trial.cli('verify')).code).toBe(0);
  });

  test('that is interrupted stops its checks, and gives no verdict', async () => {
    const trial = site.plan({
      nodes: { a: checks(`[ -z "$HOLD" ] || { echo $$ > $DIR/pid; ${awaiting('never')}; }`) },
    });
    await trial.run();
    const TMPDIR = tempDir();
    const verifying = site.cliWith({ HOLD: '1', TMPDIR }, 'verify', '--run', trial.id);
    const pid = Number(await until(() => trial.lines('pid')[0]));
    verifying.child.kill('SIGINT');
    expect(await verifying).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('no verdict') });
    expect([isAlive(pid), readdirSync(TMPDIR)]).toEqual([false, []]);
  });

  test('reads old files in a partial clone', async () => {
    const origin = makeRepo({ file: 'old\n' });
    origin.commit({ file: 'new\n' });
    origin.git('config', 'uploadpack.allowFilter', 'true');
    const trial = site.beside(origin.clone('--filter=blob:none')).plan({ nodes: { a: checks('git log -p') } });
    expect([(await trial.run()).code, (await trial.cli('verify')).code]).toEqual([0, 0]);
  });

  test('clones submodules, and from a shallow repository', async () => {
    const [origin, library] = [makeRepo(), makeRepo({ code: 'library\n' })];
    origin.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.root, 'lib');
    origin.commit();
    const shallow = origin.clone('--depth=1');
    shallow.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'update', '--init');
    const trial = site.beside(shallow).plan({ nodes: { a: checks(`grep -q library lib/code`) } });
    expect((await trial.run()).code).toBe(0);
    expect((await trial.cli('verify')).stdout).toMatch(/^ok \w+ a\n {2}Passed: grep/);
  });
});
