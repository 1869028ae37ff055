// From a plan or a template to a finished branch, with no edit by hand.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gates, Site, states, type Script } from '../support/cli';
import { makeRepo, Repo } from '../support/repo';
import { fixture } from './support';

let first: Site;
beforeAll(async () => void (first = await Site.open()));

/** A repository whose agent is named in the user's config, so that graphs run as they are. */
function project(files: Record<string, string>, script: Script = {}) {
  const site = first.beside(makeRepo(files));
  const trial = site.plan({ nodes: {} }, script);
  const { agents } = JSON.parse(readFileSync(trial.file, 'utf8'));
  new Repo(trial.dir).write({ 'execgraph/config.yaml': JSON.stringify({ agents }) });
  const cli = (...args: string[]) => site.cliWith({ XDG_CONFIG_HOME: trial.dir }, ...args);
  return { repo: site.repo, trial, cli, run: (...flags: string[]) => cli('run', '--id', trial.id, '--json', ...flags) };
}

test('a Spec Kit plan for a new project', async () => {
  const manifest = JSON.stringify({ name: 'tally', scripts: { test: 'node --test' } });
  const { trial, cli, run } = project(
    { 'specs/001-tally/tasks.md': fixture('spec-kit') },
    {
      T001: [{ write: { 'package.json': manifest }, sh: 'npm install --offline --no-audit' }],
      T002: [{ write: { 'README.md': '# Tally\n' } }],
      T003: [{ report: { status: 'NO_CHANGE', summary: 'It is enough.' } }],
      T004: [{ write: { 'test/sum.test.js': "require('node:assert').equal(require('../src/sum')([]), 0);\n" } }],
      // The first attempt is wrong, which shows that the proposed check has come into force.
      T005: [1, 0].map((sum) => ({ write: { 'src/sum.js': `module.exports = () => ${sum};\n` } })),
      T006: [{ write: { 'docs/sum.md': 'It adds.\n' } }],
      T007: [{ write: { 'CHANGELOG.md': 'Added sum.\n' } }],
    },
  );
  expect((await cli('import', 'specs/001-tally/tasks.md', '-o', 'execution-graph.yaml')).code).toBe(0);

  const result = await run('--unattended', '--parallel');
  expect(result.json).toMatchObject({ state: 'done', gates: [] });
  expect(trial.landed().sort()).toEqual(['T001', 'T002', 'T004+T005', 'T006', 'T007']);
  expect(trial.files()).toContain('package-lock.json');
  expect(trial.read('src/sum.js')).toContain('=> 0');
  expect(trial.calls('T005')[0].prompt).toMatch(/A list of numbers has a sum/);
});

test('importing again and replanning carry a changed plan into an open run', async () => {
  const { repo, trial, cli, run } = project({ 'tasks.md': '- [ ] T001 Write T001.txt\n- [ ] T002 Write T002.txt\n' });
  const compile = () => cli('import', 'tasks.md', '--check', 'true', '-o', 'execution-graph.yaml', '--force');
  await compile();
  await run();
  expect((await cli('status', '--run', trial.id)).stdout).toMatch(/TITLE\n.*T001 .*Write T001\.txt\n/);
  expect(gates((await trial.steer('activate', 'T001')).json)).toEqual(['T002/1 activation']);

  repo.write({
    'tasks.md': '# Tasks\n\n- [x] T001 Write T001.txt\n- [ ] T002 Write T002.txt\n- [ ] T003 Write T003.txt\n',
  });
  await compile();
  expect(await cli('replan')).toMatchObject({ code: 0 });
  expect(states((await trial.steer('activate', '--all')).json)).toEqual({ T001: 'done', T002: 'done', T003: 'done' });
  expect(trial.landed()).toEqual(['T001', 'T002', 'T003']);
});

const publicTemplate = join(
  __dirname,
  '../../../shared/corpus/execution-graph/mattlane66__planning-skills-for-agents-and-humans.yaml',
);
const templates = [join(__dirname, 'fixtures/template.yaml'), publicTemplate].filter((file) => existsSync(file));

describe.each(templates.map((file) => [file.split('/').at(-1), readFileSync(file, 'utf8')]))('%s', (_, blank) => {
  test('left blank, has an error for each missing goal', async () => {
    const { code, stderr } = await project({ 'execution-graph.yaml': blank }).cli('run');
    expect(code).toBe(2);
    expect(stderr.match(/"\w+" needs a goal_condition/g)).toEqual([
      '"TG1" needs a goal_condition',
      '"TG2" needs a goal_condition',
    ]);
  });

  test('with its goals filled in, runs', async () => {
    const { trial, run } = project({
      'execution-graph.yaml': blank.replaceAll('goal_condition:', 'goal_condition: It works.'),
    });
    expect(gates((await run()).json)).toEqual(['TG1/1 activation']);
    expect((await trial.steer('activate', '--all')).json.state).toBe('done');
    expect(trial.landed()).toEqual(['TG1', 'TG2']);
  });
});
