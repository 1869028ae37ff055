// Nothing of the checkout reaches a job through its variables, and a red base says what a workspace lacks.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { checks, gates, Site } from '../support/cli';
import { makeRepo, Repo, tempDir } from '../support/repo';

let site: Site;
beforeAll(async () => {
  const repo = makeRepo({ '.gitignore': '.venv\n.env\nnode_modules\nlocal.json\n', 'lib/value': 'good\n' });
  // As an editable install does, this program reads the checkout from wherever it is run.
  repo.write({
    '.venv/pyvenv.cfg': '',
    '.venv/bin/tester': `#!/bin/sh\ngrep -q good '${repo.root}/lib/value'\n`,
    '.venv/bin/my-agent': '#!/bin/sh\necho "$PWD $LIBRARY" > a.txt\n',
  });
  for (const name of ['tester', 'my-agent']) chmodSync(join(repo.root, '.venv/bin', name), 0o755);
  site = await Site.open(repo, {
    VIRTUAL_ENV: `${repo.root}/.venv`,
    LIBRARY: `${repo.root}/lib`,
    PWD: repo.root,
    CI: 'no',
  });
  site.env.PATH = `${repo.root}/.venv/bin:${site.env.PATH}`;
});

test("with the checkout's virtualenv active, checks test the commit", async () => {
  const setup = `mkdir -p .venv/bin && echo 'grep -q good "$LIBRARY/value"' > .venv/bin/tester && chmod +x .venv/bin/tester`;
  const trial = site.plan(
    { workspace: { setup }, ...checks('tester'), nodes: { a: { files: ['lib'] } } },
    { a: [{ write: { 'lib/value': 'broken\n' } }, { write: { 'lib/value': 'good, and mended\n' } }] },
  );
  expect((await trial.run()).code).toBe(0);
  expect([trial.calls().length, trial.read('lib/value')]).toEqual([2, 'good, and mended']);
});

test('no job gets a variable that leads into the checkout; checks and setup get CI; the graph has the last word', async () => {
  const dump = (name: string) => `env > $DIR/${name}`;
  const trial = site.plan(
    {
      workspace: { setup: dump('setup'), env: { GREETING: 'hello, ${LIBRARY}', PORT: 80 } },
      execution_policy: { reviews: ['spec'] },
      nodes: { a: { verification: { required_checks: [dump('check')], autofix: [dump('autofix')] } } },
    },
    {},
  );
  const [agent, reviewer] = ['agent', 'reviewer'].map((name) => ({ usual: true, sh: `env > ${trial.dir}/${name}` }));
  trial.setScript({ a: [agent], 'a:spec': [reviewer] } as any);
  expect((await trial.run()).code).toBe(0);
  for (const job of ['setup', 'check', 'autofix', 'agent', 'reviewer']) {
    const env = Object.fromEntries(trial.lines(job).map((line) => line.split(/=(.*)/)));
    expect(trial.lines(job).filter((line) => line.includes(site.repo.root))).toEqual([]);
    expect(env).toMatchObject({ LIBRARY: `${env.PWD}/lib`, GREETING: `hello, ${env.PWD}/lib`, PORT: '80' });
    expect([job, env.CI]).toEqual([job, ['agent', 'reviewer'].includes(job) ? 'no' : 'true']);
  }
});

test.each([['my-agent --flag'], [['my-agent']]])('an agent in the checkout, %j, is found', async (command) => {
  const trial = site.plan({ agents: { implementer: { command } }, nodes: { a: {} } });
  expect((await trial.run()).code).toBe(0);
  expect(trial.read('a.txt')).toMatch(/^(\S+\/work) \1\/lib$/);
});

test('doctor names the variables, and warns of a copied virtualenv', async () => {
  const trial = site.plan({ workspace: { copy: ['.venv'] }, nodes: { a: {} } });
  const { code, stdout } = await site.cli('doctor', trial.file);
  expect(code).toBe(0);
  expect(stdout).toMatch(/warning environment: .*PATH, LIBRARY \(pointed at the workspace\); VIRTUAL_ENV \(dropped\)/);
  expect(stdout).toMatch(/warning workspace: `copy` names the virtualenv \.venv/);
});

test.each([
  [{ 'MY VAR': 'x' }, 'is not a variable'],
  [{ EXECGRAPH_NODE: 'x' }, 'sets itself'],
  [{ PATH: 'bin:$PATH' }, 'Write ${PATH}'],
  [{ TOOLS: '$PWD/tools' }, 'Write ${PWD}'],
  [{ TOOLS: '~/tools' }, 'Write ${HOME}'],
  [{ MODE: '${MODE:-test}' }, 'has a default'],
  [['A=1'], 'must be a mapping'],
])('workspace.env %j is refused', async (env, message) => {
  const { code, stderr } = await site.cli('plan', site.plan({ workspace: { env }, nodes: { a: {} } }).file);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test.each([
  [{ env: { A: '1' } }, 'under "workspace:"'],
  [{ autofix: ['fmt'] }, 'under "verification:"'],
  [{ workspace: { autofix: ['fmt'] } }, 'under "verification:"'],
  [{ verification: { autofix: true } }, 'is not a switch'],
])('%j is refused, with the fix', async (mistake, message) => {
  const { code, stderr } = await site.cli('plan', site.plan({ ...mistake, nodes: { a: {} } }).file);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test('a setup that installs its workspace into a Python environment elsewhere fails, until it makes its own', async () => {
  const VIRTUAL_ENV = new Repo(tempDir()).write({ 'pyvenv.cfg': '', 'lib/python3/site-packages/other.pth': '' }).root;
  const graph = (setup: string) => ({ workspace: { setup }, ...checks('true'), nodes: { a: {} } });
  const trial = site.plan(graph('pwd > $VIRTUAL_ENV/lib/python3/site-packages/shop.pth'));
  const { json } = await site.cliWith({ VIRTUAL_ENV }, 'run', trial.file, '--id', trial.id, '--json');
  expect(json.gates[0].question).toContain(`installed the workspace into ${VIRTUAL_ENV}, which all workspaces share`);
  trial.setGraph(graph('mkdir .venv'));
  expect((await trial.steer('replan', trial.file)).code).toBe(0);
});

describe('when the base is red', () => {
  beforeAll(() => void site.repo.write({ '.env': 'DATABASE_URL=hunter2hunter2\n', 'config/local.json': '{}' }));

  async function questionFor(check: string, workspace = {}) {
    const trial = site.plan({ workspace, ...checks(check), nodes: { a: {} } });
    const { json } = await trial.run();
    await trial.cli('cancel');
    expect(gates(json)).toEqual(['run/1 base']);
    return json.gates[0].question;
  }

  test.each([
    ['cat config/local.json', /lacks config\/, which git does not track.*workspace\.copy/],
    [': "${DATABASE_URL:?}"', /lacks \.env, which git does not track/],
    ['tester', /lacks the dependencies installed in \.venv\/.*workspace\.setup[^]*lacks what PATH, VIRTUAL_ENV led to/],
  ])('because of what `%s` needs, the gate says so', async (check, advice) => {
    const question = await questionFor(check);
    expect(question).toMatch(advice);
    expect(question).not.toContain('hunter2');
  });

  test('because a misspelt input has turned the setup off, the gate names the step', async () => {
    const question = await questionFor('tester', { setup: { run: 'install-it', inputs: ['lock.yml'] } });
    expect(question).toMatch(/what the setup `install-it` makes. That was skipped/);
    expect(question).not.toContain('the dependencies installed');
  });

  test('because the setup fails, the gate does not advise one', async () =>
    expect(await questionFor('true', { setup: 'no-such-installer' })).not.toContain('lacks'));

  test('for a reason of its own, the gate blames nothing else', async () =>
    expect(await questionFor('test 2 = 3')).not.toContain('lacks'));
});
