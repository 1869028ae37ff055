// Changing one's mind about work that has landed, and the one account of the runs that this takes.
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { checks, gates, Site, states, type Step, type Trial, until } from '../support/cli';
import { makeRepo } from '../support/repo';

let site: Site;
beforeAll(async () => {
  site = await Site.open(makeRepo({ 'shared.txt': 'old\n' }));
});

const REVIEWED = { reviews: ['combined'] };
const APPROVE: Step = { report: { verdict: 'APPROVED' } };
const OBJECT: Step = {
  report: {
    verdict: 'NEEDS_CHANGES',
    findings: [{ severity: 'blocking', claim: 'They disagree.', file: 'a.txt', line: 1 }],
  },
};
const writing = (write: Step['write'], usd = 1): Step => ({ write, report: { status: 'DONE', usage: { usd } } });
const names = (trial: Trial) => trial.calls().map(({ name }) => name);
const promptOf = (trial: Trial, name: string): string => trial.calls(name).at(-1).prompt;
const read = (branch: string, path: string) => site.repo.git('show', `${branch}:${path}`);
const nodesOn = (range: string) =>
  site.repo
    .git('log', '--reverse', '--format=%(trailers:key=Execgraph-Node,valueonly)', range)
    .split('\n')
    .filter(Boolean);

async function succeeds(...args: string[]) {
  const { code, stdout, stderr } = await site.cli(...args, '--json');
  if (code !== 0) throw new Error(`${stderr}${stdout}`);
  return JSON.parse(stdout);
}

describe('a run, a follow-up, a redo of a middle node and a sync', () => {
  let trial: Trial;
  let [first, followed, redone, synced]: any[] = [];
  beforeAll(async () => {
    trial = site.plan(
      {
        ...checks('test -f shared.txt'),
        nodes: {
          a: checks({ manual: 'The page looks right.' }),
          b: {
            depends_on: ['a'],
            files: ['b.txt', 'shared.txt'],
            context_packet: 'B is the cart.',
            ...checks('test -s b.txt'),
          },
          c: { depends_on: ['b'], files: ['shared.txt'] },
          d: { depends_on: ['c'] },
        },
      },
      {
        a: [{ report: { status: 'NEEDS_CONTEXT', question: 'Which currency?' } }, writing({ 'a.txt': 'a\n' })],
        b: [
          writing({ 'b.txt': '', 'shared.txt': 'b\n' }),
          writing({ 'b.txt': 'b\n' }),
          writing({ 'b.txt': 'b\n', 'shared.txt': 'b again\n' }),
        ],
        c: [writing({ 'shared.txt': 'b\nc\n' }), writing({ 'shared.txt': 'b again\nc\n' })],
        d: [writing({ 'd.txt': 'd\n' })],
        'followup-1': [writing({ 'more.txt': 'more\n' })],
      },
    );
    await trial.run('--budget', '50', '--parallel', '2');
    await trial.steer('answer', 'a', 'Always euros.');
    first = (await trial.steer('approve', 'a')).json;
    followed = await succeeds('followup', '--run', trial.id, '--node', 'b', '-m', 'Also keep a log.');
    redone = await succeeds('redo', 'b', '--run', followed.run, '-m', 'Say it again.');
    site.repo.git('checkout', '--quiet', '-b', 'moved');
    site.repo.commit({ 'new.txt': '' });
    site.repo.git('checkout', '--quiet', 'main');
    synced = await succeeds('sync', '--run', redone.run, '--onto', 'moved');
  }, 400_000);

  test("the follow-up lands on top, with the node's context and checks and the run's flags", async () => {
    expect(nodesOn(`${first.tip}..${followed.branch}`)).toEqual(['followup-1']);
    expect(promptOf(trial, 'followup-1')).toMatch(/Also keep a log[^]*B is the cart[^]*test -s b\.txt/);
    for (const { budget } of [followed, redone, synced]) expect(budget).toEqual({ usd: 50 });
    const { runs, audit } = await succeeds('report', '--run', followed.run);
    expect([runs.length, audit.authority]).toEqual([2, expect.stringContaining('Up to 2')]);
  });

  test('the redo reworks the commit in its place, and calls an agent only where a later one conflicts', () => {
    expect(nodesOn(`main..${redone.branch}`)).toEqual(['a', 'b', 'c', 'd', 'followup-1']);
    expect(redone.nodes[0].commit).toBe(first.nodes[0].commit);
    expect(names(trial).slice(-3)).toEqual(['followup-1', 'b', 'c']);
    expect(read(`${redone.branch}~3`, 'shared.txt')).toBe('b again');
    expect(promptOf(trial, 'b')).toMatch(/This task had landed.*they hold[^]*Say it again/);
    expect(promptOf(trial, 'c')).toMatch(/a new version of the task b[^]*Say it again/);
    expect([first, followed].map(({ branch }) => site.repo.git('rev-parse', branch))).toEqual([
      first.tip,
      followed.tip,
    ]);
  });

  test('every commit passes `verify --all`, and `diff` covers all of them', async () => {
    const { ok, commits } = await succeeds('verify', '--all', '--run', synced.run);
    expect([ok, commits.length]).toEqual([true, 5]);
    for (const { run } of [followed, redone, synced])
      expect((await succeeds('diff', '--run', run)).diff).toMatch(/a\.txt[^]*more\.txt/);
  });

  test('one report tells the whole story', async () => {
    const report = await succeeds('report', '--run', synced.run);
    expect(report.runs.map(({ started_by }) => started_by)).toEqual(['run', 'followup', 'redo', 'sync']);
    expect([report.cost.usd, report.cost.calls]).toEqual([8, trial.calls().length]);
    expect(report.nodes.map(({ cost }) => cost.usd)).toEqual([1, 3, 2, 1, 1]);
    expect(synced.total_cost).toEqual(report.cost);
    expect(report.decisions.map(({ action }) => action)).toEqual(['answer', 'approve', 'followup', 'redo']);
    const identity = site.repo.git('var', 'GIT_AUTHOR_IDENT').replace(/> .*/, '>');
    expect(new Set(report.decisions.map(({ by }) => by))).toEqual(new Set([identity]));
    const { stdout } = await site.cli('report', '--run', synced.run);
    expect(stdout).toMatch(/asked “Which currency\?”: “Always euros\.”/);
    expect(stdout).toMatch(/asked “.*The page looks right/);
    expect(stdout).toMatch(
      /A fix round, for .*test -s b\.txt[^]*A fix round, for a person's redo[^]*A fix round, for a conflict in shared/,
    );
    expect(stdout).toMatch(/added as a follow-up\. “Also keep a log\.”[^]*reworked\. “Say it again\.”/);
    expect((await site.cli('report', '--html', '--run', synced.run)).stdout).not.toContain('NaN');
  });

  test('the graph file still goes on from the last run, with nothing to do again', async () => {
    const calls = trial.calls().length;
    const last = await succeeds('run', trial.file, '--from', synced.run);
    expect([last.tip, Object.keys(states(last)), trial.calls().length]).toEqual([
      synced.tip,
      ['a', 'b', 'c', 'd', 'followup-1'],
      calls,
    ]);
  });
});

test('follow-ups join an open run once active work has ended, and a replan keeps them', async () => {
  const trial = await site
    .plan({ nodes: { a: {}, b: { require_human_activation: true } } }, { a: [{ usual: true, waitFor: 'go' }] })
    .start();
  await until(() => trial.calls().length > 0);
  for (const text of ['One more.', 'And another.'])
    await succeeds('followup', '--run', trial.id, '--detach', '-m', text);
  expect((await trial.status()).reason).toContain('followup-1, followup-2');
  expect((await trial.cli('followup', '-m', 'x', '--budget', '5')).stderr).toContain('still open');
  trial.open('go');
  expect(gates((await trial.watch()).json)).toEqual(['b/1 activation']);
  expect((await trial.cli('replan')).stdout).toContain('The graph is unchanged.');
  expect((await trial.steer('activate', 'b')).json.state).toBe('done');
  expect(trial.landed()).toEqual(['a', 'followup-1', 'followup-2', 'b']);
});

describe('at the end of a run', () => {
  const script = { 'run:whole-change': [OBJECT, APPROVE], 'final-fix-1': [writing({ 'a.txt': 'agreed\n' })] };

  test.each(['reject', 'retry'])('`%s -m` has the findings mended, then checks and reviews again', async (action) => {
    const trial = site.plan({ execution_policy: REVIEWED, nodes: { a: {} } }, script);
    expect(gates((await trial.run()).json)).toEqual(['run/1 final']);
    expect((await trial.steer(action, '-m', 'Follow the first.')).json.state).toBe('done');
    expect(names(trial).slice(2)).toEqual([
      'run:whole-change',
      'final-fix-1',
      'final-fix-1:combined',
      'run:whole-change',
    ]);
    expect(promptOf(trial, 'final-fix-1')).toMatch(/They disagree[^]*Follow the first/);
    expect([trial.landed(), trial.read('a.txt')]).toEqual([['a', 'final-fix-1'], 'agreed']);
  });

  test("`final_fix_rounds` makes that fix unasked, that often, and within the plan's files", async () => {
    const trial = site.plan(
      { execution_policy: { ...REVIEWED, final_fix_rounds: 1 }, nodes: { a: {} } },
      {
        'run:whole-change': [OBJECT],
        'final-fix-1': [writing({ 'a.txt': 'new\n', 'x.txt': '' }), writing({ 'x.txt': null })],
      },
    );
    expect(gates((await trial.run()).json)).toEqual(['run/1 final']);
    expect(trial.landed()).toEqual(['a', 'final-fix-1']);
    expect(trial.files()).not.toContain('x.txt');
    expect(await trial.report()).toMatch(/final-fix-1.*added, as final\\?_fix\\?_rounds allows/);
  });

  test('after a follow-up, that fix may also write what the follow-up changed, and no more', async () => {
    const trial = site.plan(
      { execution_policy: { ...REVIEWED, final_fix_rounds: 1 }, nodes: { a: {} } },
      {
        'run:whole-change': [APPROVE, OBJECT, APPROVE],
        'followup-1': [writing({ 'more.txt': 'more\n' })],
        'final-fix-1': [writing({ 'more.txt': 'mended\n', 'x.txt': '' }), writing({ 'x.txt': null })],
      },
    );
    await trial.run();
    const { branch } = await succeeds('followup', '--run', trial.id, '-m', 'More.');
    expect([read(branch, 'more.txt'), site.repo.files(branch).includes('x.txt')]).toEqual(['mended', false]);
  });
});

test('a changed done node is refused by `run --from`, and `redo` takes it from the graph', async () => {
  const trial = site.plan(
    { nodes: { a: {}, idle: {} } },
    { a: [{ usual: true }, writing({ 'a.txt': '1\n2\n' })], idle: [{ report: { status: 'NO_CHANGE' } }] },
  );
  await trial.run();
  expect((await trial.cli('redo', 'a')).stderr).toContain('Say what is to change');
  expect((await trial.cli('redo', 'idle', '-m', 'x')).stderr).toContain('followup --node idle');
  trial.setGraph({ nodes: { a: { acceptance: ['It has two lines.'] }, idle: {} } });
  const refused = await site.cli('run', trial.file, '--from', trial.id);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining(`execgraph redo a --run ${trial.id}`)]);
  const redone = await succeeds('redo', 'a', '--run', trial.id);
  expect([read(redone.branch, 'a.txt'), promptOf(trial, 'a')]).toEqual([
    '1\n2',
    expect.stringContaining('It has two lines.'),
  ]);
  expect((await succeeds('run', trial.file, '--from', redone.run)).tip).toBe(redone.tip);
});

test('the report names a removed check, edits by hand, and a branch that lags with an unchecked commit', async () => {
  const nodes = { a: {}, b: {}, c: { depends_on: ['a', 'b'], ...checks('test -s c.txt', 'false') } };
  const trial = site.plan(
    { execution_policy: { max_fix_rounds: 0, parallel_execution: 'allowed' }, nodes },
    {
      a: [{ usual: true, waitFor: 'b' }],
      b: [{ usual: true, open: 'b' }],
      c: [{ usual: true }, { report: { status: 'DONE' } }],
    },
  );
  const [{ question }] = (await trial.run()).json.gates;
  await site.shell(`echo mine > '${/Its workspace: (.*)/.exec(question)[1]}/c.txt'`);
  await trial.steer('retry', 'c');
  site.repo.git('checkout', '--quiet', trial.branch);
  const mine = site.repo.commit({ 'mine.txt': '' });
  site.repo.git('checkout', '--quiet', 'main');
  trial.setGraph({
    execution_policy: { parallel_execution: 'never' },
    nodes: { ...nodes, c: { ...nodes.c, ...checks('test -s c.txt') } },
  });
  expect((await trial.steer('replan')).json.state).toBe('done');

  const report = await succeeds('report', '--run', trial.id);
  expect(report).toMatchObject({ branch_lags: true, unchecked_commits: [mine] });
  expect(report.audit).toMatchObject({ overlaps: [['a', 'b']], differences: [] });
  const [attention] = (await trial.report()).split('## Nodes');
  expect(attention).toMatch(/lags[^]*1 unchecked commit[^]*removed a check.*`false \(of c\)`/);
  expect(attention).toMatch(/Edits made by hand\s+- .*`c\.txt`/);

  const { run } = await succeeds('followup', '--run', trial.id, '-m', 'More.');
  expect(await succeeds('report', '--run', run)).toMatchObject({ unchecked_commits: [], left_commits: [mine] });
  expect((await site.cli('logs', 'a', '--run', run)).stderr).toContain(`Add --run with one of: ${trial.id}.`);
});

test('a follow-up that still waits when its run is cancelled is named by the next run', async () => {
  const trial = await site
    .plan({ nodes: { a: {} } }, { a: [{ usual: true, waitFor: 'never' }, { usual: true }] })
    .start();
  await until(() => trial.calls().length > 0);
  await succeeds('followup', '--run', trial.id, '--detach', '-m', 'One more.');
  await trial.cli('cancel');
  expect((await site.cli('run', trial.file, '--from', trial.id)).stderr).toMatch(/before followup-1 joined.*One more/);
});

test('after a redo, a later open run takes the unedited file in `replan`', async () => {
  const trial = site.plan(
    { nodes: { a: {}, b: {}, c: {} } },
    {
      a: [{ usual: true }, writing({ 'a.txt': 'again\n' })],
      'followup-1': [{ report: { status: 'NEEDS_CONTEXT', question: 'What?' } }],
    },
  );
  await trial.run();
  const redone = await succeeds('redo', 'a', '--run', trial.id, '-m', 'Again.');
  const { run } = (await site.cli('followup', '--run', redone.run, '-m', 'More.', '--json')).json;
  expect((await succeeds('replan', '--run', run)).difference).toMatchObject({ changed: [], added: [], removed: [] });
  await succeeds('cancel', '--run', run);
});

test.each([
  ['before its agent has changed anything', {}, /This task had landed[^]*Say it again/],
  ['in the middle of its work', { 'a.txt': 'half\n' }, /Say it again/],
])('a redo that is cancelled %s goes on with its words, and calls no other agent', async (_, write, told) => {
  const trial = site.plan(
    {
      execution_policy: { ...REVIEWED, require_human_activation: true },
      nodes: { a: {}, c: { depends_on: ['b'] }, b: {}, idle: { depends_on: ['a'] } },
    },
    {
      a: [{ usual: true }, { write, open: 'begun', waitFor: 'never' }, writing({ 'a.txt': 'again\n' })],
      idle: [{ report: { status: 'NO_CHANGE' } }],
    },
  );
  await trial.run('--yes', '--sequential');
  const order = trial.landed();
  const calls = names(trial).length;
  const { run } = await succeeds('redo', 'a', '--run', trial.id, '-m', 'Say it again.', '--detach');
  await until(() => existsSync(join(trial.dir, 'begun')));
  await succeeds('cancel', '--run', run);
  const last = await succeeds('run', '--from', run);
  expect([order.at(-1), nodesOn(`main..${last.branch}`), read(last.branch, 'a.txt')]).toEqual(['c', order, 'again']);
  expect(names(trial).slice(calls)).toEqual(['a', 'a', 'a:combined', 'run:whole-change']);
  expect(promptOf(trial, 'a')).toMatch(told);
  const report = await succeeds('report', '--run', last.run);
  expect(report.runs.map(({ started_by }) => started_by)).toEqual(['run', 'redo', 'from']);
  expect(report.decisions.filter(({ action }) => action === 'redo')).toHaveLength(1);
  expect(report.nodes.find(({ id }) => id === 'c').evidence.reviews).toEqual(['combined']);
});

test("`redo --graph` takes the node from another file, and a replan's file becomes the run's", async () => {
  const trial = site.plan(
    { nodes: { a: { require_human_activation: true } } },
    { a: [{ usual: true }, writing({ 'a.txt': '2\n' })] },
  );
  await trial.run();
  const saveAs = (name: string, a: object): string => {
    trial.setGraph({ nodes: { a } });
    renameSync(trial.file, join(trial.dir, name));
    trial.setGraph({ nodes: { a: { commit_message: 'Stale' } } });
    return join(trial.dir, name);
  };
  expect((await trial.steer('replan', saveAs('second.json', { acceptance: ['Second.'] }))).json.state).toBe('done');
  expect((await trial.cli('redo', 'a')).stderr).toContain('Say what is to change');
  expect((await trial.cli('sync')).stdout).toContain('nothing to move');

  const third = saveAs('third.json', { acceptance: ['Third.'] });
  expect((await trial.cli('redo', 'a', '--graph', 'none.yaml')).stderr).toContain('no such file');
  const [, advice] = /`(execgraph redo .*)`/.exec((await site.cli('run', third, '--from', trial.id)).stderr);
  const redone = JSON.parse((await site.shell(`${advice} --json`)).stdout);
  expect([read(redone.branch, 'a.txt'), promptOf(trial, 'a')]).toEqual(['2', expect.stringContaining('Third.')]);
  expect((await succeeds('run', '--from', redone.run)).tip).toBe(redone.tip);
});

test('a node that an earlier run cut stays cut through a replan', async () => {
  const gated = { require_human_activation: true };
  const trial = site.plan({ nodes: { a: gated, b: gated } });
  await trial.run();
  await trial.cli('cut', 'a');
  await trial.cli('cancel');
  const { run } = (await site.cli('run', '--from', trial.id, '--json')).json;
  expect((await site.cli('replan', '--run', run)).stdout).toContain('The graph is unchanged.');
});
