// Checks that change tracked files, and `autofix`.
import { awaiting, checks, gates, Site, until } from '../support/cli';
import { makeRepo } from '../support/repo';

let site: Site;
beforeAll(async () => {
  const repo = makeRepo({ '.gitignore': 'built\n', 'old.txt': 'BAD\n', 'other.txt': 'fine\n', 'crlf.bat': 'a\r\n' });
  // The file was committed before the attribute, so git takes it for changed whenever it reads it again.
  repo.write({ '.gitattributes': '*.bat text\n' }).git('add', '.gitattributes');
  repo.git('commit', '--quiet', '-m', 'Add attributes');
  site = await Site.open(repo);
});

const format = (files: string) =>
  `for file in ${files}; do [ ! -f $file ] || sed -i.bak s/BAD/good/ $file; rm -f $file.bak; done`;
const badThenGood = { a: [{ write: { 'a.txt': 'BAD\n' } }, { write: { 'a.txt': 'good\n' } }] };

async function killWorker() {
  process.kill((await site.services()).workers[0].pid, 'SIGKILL');
}

test('a check that edits a tracked file fails with the diff, and the next check sees the commit', async () => {
  const trial = site.plan(
    {
      ...checks(
        { name: 'format', run: `${format('a.txt')}; touch built` },
        'test -f built; cat a.txt >> $DIR/seen; true',
      ),
      nodes: { a: {} },
    },
    badThenGood,
  );
  expect((await trial.run()).code).toBe(0);
  expect(trial.calls()[1].prompt).toMatch(/`format` changed tracked files \(a\.txt\)[^]*-BAD\s+\+good/);
  expect(trial.lines('seen')).toEqual(['BAD', 'good', 'good']);
});

test.each([
  ['deletes', 'rm other.txt'],
  ['changes the mode of', 'chmod +x other.txt'],
  ['commits a change to', 'echo x > other.txt; git commit -qam x'],
  ['hides its change to', 'git update-index --assume-unchanged other.txt; echo FINE > other.txt'],
])('a check that %s a tracked file has not passed', async (_, edit) => {
  const trial = site.plan({
    execution_policy: { max_fix_rounds: 0 },
    nodes: { a: checks(`if [ -f a.txt ]; then ${edit}; fi`) },
  });
  const { json } = await trial.run();
  expect([gates(json), json.gates[0].question]).toEqual([['a/1 blocked'], expect.stringContaining('(other.txt)')]);
});

test('a check that only touches files, or writes new ones, passes', async () => {
  const trial = site.plan({ nodes: { a: checks('touch a.txt crlf.bat new.txt; cp other.txt x; mv x other.txt') } });
  const { code, json } = await trial.run();
  expect([code, json.excused_edits, trial.calls().length]).toEqual([0, undefined, 1]);
});

test("what a check changes outside the node's files is kept, and goes to a person with no further call", async () => {
  const trial = site.plan(
    { execution_policy: { scope: 'gate' }, nodes: { a: checks('[ ! -f a.txt ] || cp a.txt other.txt') } },
    { a: [{ usual: true }, { sh: 'cp a.txt other.txt' }] },
  );
  expect([gates((await trial.run()).json), trial.calls().length]).toEqual([['a/1 scope'], 2]);
});

test('checks of one stage fail together', async () => {
  const stage = [format('a.txt'), 'true'].map((run, n) => ({ run, name: `check ${n}`, stage: 1 }));
  const trial = site.plan({ nodes: { a: checks(...stage) } }, badThenGood);
  expect((await trial.run()).code).toBe(0);
  expect(
    trial
      .calls()[1]
      .prompt.split('What to do now')[1]
      .match(/or another of its stage changed/g),
  ).toHaveLength(2);
});

test.each([
  ['whole-tree', (verification) => ({ ...verification, nodes: { a: {}, b: {} } })],
  ["node's", (verification) => ({ nodes: { a: verification, b: verification } })],
])('what a %s check changes on the base too is undone, excused and reported once', async (_, graphWith) => {
  const trial = site.plan(
    graphWith(checks({ name: 'format', run: format('*.txt') }, 'grep -q BAD old.txt')),
    badThenGood,
  );
  const { code, json } = await trial.run();
  expect([code, json.excused_edits]).toEqual([0, [{ check: 'format', files: ['old.txt'], count: 1 }]]);
  expect(trial.calls().map(({ name }) => name)).toEqual(['a', 'a', 'b']);
  expect(trial.calls()[1].prompt).not.toMatch(/changed tracked files \(.*old/);
  expect((await trial.report()).match(/changes `old\.txt` on the base too/g)).toHaveLength(1);
  expect((await trial.cli('verify', '--all')).code).toBe(0);
});

test("a new worker still knows of a check's edits, after they were undone", async () => {
  const trial = site.plan(
    { nodes: { a: checks(format('a.txt'), `echo >> $DIR/second; ${awaiting('go')}`) } },
    badThenGood,
  );
  await trial.start();
  await until(() => trial.lines('second').length > 0);
  await killWorker();
  trial.open('go');
  expect([(await trial.watch()).code, trial.read('a.txt')]).toEqual([0, 'good']);
});

describe('autofix', () => {
  const verification = (...autofix: string[]) => ({ required_checks: ['! grep -s BAD a.txt'], autofix });

  test('mends the work with no call, in files that the node owns or touched, and nowhere else', async () => {
    const generate = 'mkdir -p owned; cp a.txt owned/copy; echo x > unowned.txt; echo x > owned/protected; rm crlf.bat';
    const trial = site.plan(
      {
        project: { protect: ['owned/protected'] },
        execution_policy: { scope: 'report' },
        verification: verification(format('*.txt'), generate),
        nodes: { a: { files: ['a.txt', 'owned'] } },
      },
      { a: [{ write: { 'a.txt': 'BAD\n', 'other.txt': 'BAD too\n' } }] },
    );
    expect([(await trial.run()).code, trial.calls().length]).toEqual([0, 1]);
    expect(site.repo.git('diff', '--name-only', 'main', trial.branch).split('\n')).toEqual([
      'a.txt',
      'other.txt',
      'owned/copy',
    ]);
    expect(['a.txt', 'other.txt', 'owned/copy'].map((path) => trial.read(path))).toEqual(['good', 'good too', 'good']);
    expect((await trial.cli('logs', 'a')).stdout).toContain('autofix: mkdir');
  });

  test('that fails keeps its changes, stops nothing, and is reported', async () => {
    const trial = site.plan(
      { verification: verification('no-such-formatter', `${format('a.txt')}; exit 1`), nodes: { a: {} } },
      badThenGood,
    );
    expect([(await trial.run()).code, trial.calls().length]).toEqual([0, 1]);
    expect(await trial.report()).toMatch(/## Failed autofix\s+.*no-such-formatter.* exited with 127/);
  });

  test('that is cancelled leaves nothing in files that the node neither owns nor touched', async () => {
    const trial = site.plan(
      { verification: verification(`${format('*.txt')}; echo >> $DIR/fixed; ${awaiting('never')}`), nodes: { a: {} } },
      badThenGood,
    );
    await trial.start();
    await until(() => trial.lines('fixed').length > 0);
    await trial.cli('cancel');
    expect(site.repo.git('diff', '--name-only', 'main', `refs/execgraph/runs/${trial.id}/work/a`)).toBe('a.txt');
  });

  test('changes nothing inside a submodule', async () => {
    const [repo, library] = [makeRepo(), makeRepo({ 'code.txt': 'BAD\n' })];
    repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.root, 'lib');
    repo.commit();
    const graph = { verification: verification(format('a.txt lib/code.txt')), nodes: { a: {} } };
    const trial = site.beside(repo).plan(graph, badThenGood);
    expect([(await trial.run()).code, trial.calls().length]).toEqual([0, 1]);
  });

  test("is adopted by a new worker, which does not take its changes for the agent's", async () => {
    const trial = site.plan(
      { verification: verification(`${format('*.txt')}; echo >> $DIR/fixed; ${awaiting('go')}`), nodes: { a: {} } },
      badThenGood,
    );
    await trial.start();
    await until(() => trial.lines('fixed').length > 0);
    await killWorker();
    trial.open('go');
    expect((await trial.watch()).code).toBe(0);
    expect([trial.read('a.txt'), trial.read('old.txt'), trial.lines('fixed').length, trial.calls().length]).toEqual([
      'good',
      'BAD',
      1,
      1,
    ]);
  });
});
