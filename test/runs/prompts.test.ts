// What agents are told in a real run: only what is true now, and all that their role needs.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checks, gates, Site, type Step, type Trial, until } from '../support/cli';
import { makeRepo, tempDir } from '../support/repo';

let site: Site;
beforeAll(async () => {
  site = await Site.open(makeRepo({ '.gitignore': 'specs/\n', 'shared.txt': 'old\n' }));
});

const REVIEWED = { reviews: ['combined'] };
const APPROVE: Step = { report: { verdict: 'APPROVED' } };
const done = (summary: string, more = {}) => ({ status: 'DONE', summary, ...more });
const blocking = (claim: string, more = {}) => ({ severity: 'blocking', claim, file: 'a.txt', line: 1, ...more });
const objecting = (...findings: object[]): Step => ({ report: { verdict: 'NEEDS_CHANGES', findings } });
const promptOf = (trial: Trial, name: string, number = -1): string => trial.calls(name).at(number).prompt;
const timesIn = (text: string, part: string) => text.split(part).length - 1;

describe('a run with a question and a fix round', () => {
  let trial: Trial;
  beforeAll(async () => {
    trial = site.plan(
      {
        execution_policy: REVIEWED,
        nodes: {
          a: {
            acceptance: ['Totals are exact.'],
            ...checks('grep -q cents a.txt || { echo ROUNDING-$((6*7)); false; }'),
          },
          b: { depends_on: ['a'], goal_condition: 'The invoice prints totals.' },
          c: { depends_on: ['b'] },
        },
      },
      {
        a: [
          { report: { status: 'NEEDS_CONTEXT', question: 'Which currency?' } },
          { write: { 'a.txt': 'floats\n' }, report: done('Uses floats.', { concerns: ['Floats drift.'] }) },
          {
            write: { 'a.txt': 'cents\n' },
            report: done('Uses cents.', { concerns: ['No index.'], assumptions: ['One tax rate.'] }),
          },
        ],
      },
    );
    await trial.run();
    expect((await trial.steer('answer', 'a', 'Always euros.')).json.state).toBe('done');
  });

  test("the first attempt's summary and concerns reach nobody once it is replaced", async () => {
    const later = ['a:combined', 'b', 'b:combined', 'run:whole-change'].map((name) => promptOf(trial, name));
    for (const text of [...later, await trial.report()]) {
      expect(text).toContain('Uses cents');
      expect(text).not.toMatch(/Uses floats|Floats drift/);
    }
  });

  test('an implementer is told what builds on its task, and what its task builds on', () => {
    expect(promptOf(trial, 'a', 0)).toMatch(/What will build on this task[^#]*The invoice prints totals/);
    const commit = site.repo.git('rev-parse', `${trial.branch}~2`).slice(0, 12);
    for (const fact of [commit, 'a.txt', 'No index.', 'One tax rate.', 'Always euros.'])
      expect(promptOf(trial, 'b').split('What this task builds on')[1].split('##')[0]).toContain(fact);
  });

  test('only tasks that have not landed are said to write other files', () =>
    expect(promptOf(trial, 'b')).toMatch(/have not landed yet will write these.*: c\.txt\n/));

  test("reviewers get people's answers and the assumptions, and the last one each task's conditions", () => {
    expect(promptOf(trial, 'a:combined')).toMatch(/Always euros[^]*One tax rate/);
    expect(promptOf(trial, 'run:whole-change')).toMatch(/Totals are exact[^]*Uses cents[^]*Always euros/);
  });

  test('reviewers are told which checks are run', () =>
    expect(promptOf(trial, 'a:combined')).toMatch(/## Checks[^#]*grep -q cents/));

  test("a check's output is printed once, and the schema has only what the call can use", () => {
    expect(timesIn(promptOf(trial, 'a'), 'ROUNDING-42')).toBe(1);
    const schema = JSON.parse(promptOf(trial, 'c').split('Its schema:\n')[1]);
    expect(schema.required).toEqual(['status']);
    expect(Object.keys(schema.properties)).not.toEqual(expect.arrayContaining(['disputes']));
    expect(Object.keys(schema.properties)).not.toEqual(expect.arrayContaining(['answers']));
  });

  test('all that tasks share comes before anything of their own', () => {
    const shared = (name: string) => promptOf(trial, name, 0).split(`# Task ${name}`)[0];
    expect(shared('a')).toContain('How to work');
    expect([shared('b'), shared('c')]).toEqual([shared('a'), shared('a')]);
  });
});

test('two findings on one line stay apart, and one is overruled alone', async () => {
  const [slow, unsafe] = [blocking('It is slow.'), blocking('It is unsafe.')];
  const dispute = { finding: 'F1', reason: 'It was measured.', file: 'a.txt', line: 1 };
  const trial = site.plan(
    { execution_policy: { reviews: ['quality', 'spec'] }, nodes: { a: {} } },
    {
      a: [{ usual: true }, { write: { 'a.txt': 'safe\n' }, report: done('Made it safe.', { disputes: [dispute] }) }],
      'a:quality': [objecting(slow), APPROVE],
      'a:spec': [objecting(unsafe), APPROVE],
      'a:arbitrate': [{ report: { verdict: 'OVERRULED', reason: 'It is fast.', file: 'a.txt', line: 1 } }],
    },
  );
  expect((await trial.run()).json.state).toBe('done');
  expect(promptOf(trial, 'a')).toMatch(/\[F1\].*It is slow[^]*\[F2\].*It is unsafe/);
  expect(timesIn(promptOf(trial, 'a:quality'), 'It is slow.')).toBe(1);
  expect(promptOf(trial, 'a:quality')).toMatch(/Do not raise them again:\s+- .*It is slow/);
  const { findings } = (await trial.cli('report', '--json')).json.nodes[0].evidence;
  expect(findings.map(({ claim, by, fate }) => `${claim} ${by} ${fate}`).sort()).toEqual([
    'It is slow. quality overruled_by_arbiter',
    'It is unsafe. spec fixed',
  ]);
});

test('a secret that is also the name of a folder leaves a finding its evidence', async () => {
  const file = 'test/a.txt';
  const trial = site.plan(
    { execution_policy: REVIEWED, nodes: { a: { files: ['test/'] } } },
    {
      a: [{ write: { [file]: 'one\n' } }, { write: { [file]: 'two\n' } }],
      'a:combined': [objecting(blocking('It is wrong.', { file })), APPROVE],
    },
  );
  const { json } = await site.cliWith({ AWS_SECRET_ACCESS_KEY: 'test' }, 'run', trial.file, '--id', trial.id, '--json');
  expect([json.state, trial.read(file)]).toEqual(['done', 'two']);
  expect(promptOf(trial, 'a')).toContain(`${file}:1`);
});

test("changed hooks, CI and agents' settings are pointed out to reviewers and in the report", async () => {
  const files = ['.husky/pre-commit', '.github/workflows/ci.yml', '.claude/settings.json'];
  const write = Object.fromEntries(files.map((file) => [file, '{}\n']));
  const trial = site.plan({ execution_policy: REVIEWED, nodes: { a: { files } } }, { a: [{ write }] });
  expect((await trial.run()).json.state).toBe('done');
  const [cautions, report] = [
    promptOf(trial, 'a:combined').split('Look closely at')[1].split('##')[0],
    await trial.report(),
  ];
  for (const file of files)
    expect([cautions, report]).toEqual([expect.stringContaining(file), expect.stringContaining(file)]);
});

test.each([
  ['ignored', () => 'specs/cart/tasks.md'],
  ['outside the repository', () => join(tempDir(), 'cart/tasks.md')],
])('a plan that is %s, and its specs, can be read by agents and never land', async (_, place) => {
  const source = place();
  const folder = dirname(source.startsWith('/') ? source : join(site.repo.root, source));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'tasks.md'), 'The tasks.\n');
  writeFileSync(join(folder, 'spec.md'), 'The spec.\n');
  const trial = site.plan(
    { project: { id: 'cart', source }, nodes: { a: {} } },
    { a: [{ usual: true, waitFor: 'go' }] },
  );
  await trial.start();
  writeFileSync(join(folder, 'spec.md'), 'Edited after the start.\n');
  await until(() => trial.calls().length > 0);
  const copies = promptOf(trial, 'a')
    .match(/\/\S+\.md/g)
    .filter((path) => path.startsWith(site.env.EXECGRAPH_HOME));
  expect(copies.map((path) => readFileSync(path, 'utf8'))).toEqual(['The tasks.\n', 'The spec.\n']);
  trial.open('go');
  expect((await trial.watch()).json.state).toBe('done');
  expect(trial.files()).toEqual([...site.repo.files('main'), 'a.txt'].sort());
});

test('`run --from` says that the work is half done, and hands over the answers and the open findings', async () => {
  const trial = site.plan(
    { execution_policy: { ...REVIEWED, max_fix_rounds: 0 }, nodes: { a: {} } },
    {
      a: [
        { report: { status: 'NEEDS_CONTEXT', question: 'Which currency?' } },
        { usual: true, report: done('Began the totals.') },
        { write: { 'a.txt': 'better\n' } },
      ],
      'a:combined': [objecting(blocking('It rounds down.')), APPROVE],
    },
  );
  await trial.run();
  expect(gates((await trial.steer('answer', 'a', 'Always euros.')).json)).toEqual(['a/2 blocked']);
  await trial.cli('cancel');
  expect((await site.cli('run', '--from', trial.id, '--json')).json.state).toBe('done');
  expect(promptOf(trial, 'a')).toMatch(
    /Always euros[^]*Began the totals[^]*An earlier run[^]*a\.txt[^]*It rounds down/,
  );
});

test("in `sync`, the user's own commits are not called tasks", async () => {
  const trial = site.plan(
    { nodes: { a: { files: ['shared.txt'] } } },
    { a: [{ write: { 'shared.txt': 'ours\n' } }, { write: { 'shared.txt': 'both\n' } }] },
  );
  await trial.run();
  site.repo.git('checkout', '--quiet', '-b', 'moved');
  const commit = site.repo.commit({ 'shared.txt': 'theirs\n' });
  site.repo.git('checkout', '--quiet', 'main');
  expect((await trial.cli('sync', '--onto', 'moved', '--json')).json.state).toBe('done');
  expect(promptOf(trial, 'a')).toContain(`1 commit made outside the plan (${commit.slice(0, 12)})`);
  expect(promptOf(trial, 'a')).not.toMatch(/other tasks/i);
});

test('a line of the plan counts as evidence, by its own path or by that of its copy', async () => {
  const source = 'specs/evidence/tasks.md';
  mkdirSync(join(site.repo.root, dirname(source)), { recursive: true });
  writeFileSync(join(site.repo.root, source), 'One.\nTwo.\n');
  const trial = site.plan(
    { project: { id: 'cart', source }, execution_policy: { ...REVIEWED, max_fix_rounds: 0 }, nodes: { a: {} } },
    { a: [{ usual: true, waitFor: 'go' }] },
  );
  await trial.start();
  await until(() => trial.calls().length > 0);
  const [copy] = promptOf(trial, 'a').match(/(?<=^- )\/.*tasks\.md$/m);
  const cited = [[copy, 2] as const, [source, 1] as const, [copy, 3] as const];
  trial.setScript({
    'a:combined': [objecting(...cited.map(([file, line]) => blocking(`Line ${line}.`, { file, line })))],
  });
  trial.open('go');
  await trial.watch();
  const { findings } = (await trial.cli('report', '--json')).json.nodes[0].evidence;
  expect(findings.map(({ basis, file }) => (basis === 'verified' ? file : basis))).toEqual([source, source, 'assumed']);
});

test('an assumption that was made unattended and withdrawn reaches no reviewer, but is in the report', async () => {
  const says = (text: string, assumptions: string[]) => ({
    write: { 'a.txt': text },
    report: { status: 'DONE', summary: 'Wrote it.', assumptions },
  });
  const trial = site.plan(
    { execution_policy: REVIEWED, nodes: { a: checks('grep right a.txt') } },
    { a: [says('wrong', ['Prices are in cents']), says('right', [])] },
  );
  expect((await trial.run('--unattended')).json.state).toBe('done');
  expect(promptOf(trial, 'a:combined', 1)).not.toContain('in cents');
  expect(await trial.report()).toContain('Assumed earlier, and no longer listed: Prices are in cents');
});
