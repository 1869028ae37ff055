// However a run ends or stops, its status is true and no work is gone.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { awaiting, checks, exec, gates, Site, until } from '../support/cli';
import { makeRepo } from '../support/repo';
import { temporalProgram } from '../support/temporal';

const ALLOW = ['-c', 'protocol.file.allow=always'];

function withSubmodule() {
  const repo = makeRepo();
  repo.git(...ALLOW, 'submodule', 'add', makeRepo({ lib: 'one\n' }).root, 'vendor');
  repo.commit();
  return repo;
}

let site: Site;
beforeAll(async () => void (site = await Site.open(makeRepo({ 'shared.md': 'one\n' }))));

const asks = { report: { status: 'NEEDS_CONTEXT', question: 'Which?' } };

test('work that git will not commit is kept as a folder, until `clean --unlanded`', async () => {
  const own = site.beside(makeRepo());
  const trial = await own.plan({ nodes: { a: {} } }, { a: [{ usual: true, waitFor: 'never' }] }).start();
  await until(() => trial.calls()[0]);
  own.repo.git('config', 'commit.gpgSign', 'true');
  own.repo.git('config', 'gpg.program', 'false');
  const { stdout } = await trial.cli('cancel');
  const { state, kept_workspaces: kept } = await trial.status();
  expect([state, readFileSync(join(kept[0], 'work/a.txt'), 'utf8')]).toEqual(['cancelled', 'a\n']);
  expect(stdout).toContain(kept[0]);

  expect((await trial.cli('clean', '--yes')).stdout).toContain(`keep    ${trial.id}: unlanded work at ${kept[0]}`);
  expect(existsSync(kept[0])).toBe(true);
  expect((await trial.cli('logs', 'a')).stderr).toContain('has removed its logs');
  await trial.cli('clean', '--yes', '--unlanded');
  expect([existsSync(kept[0]), (await trial.status()).kept_workspaces]).toEqual([false, undefined]);
});

test('edits inside a submodule block the node, and outlast its cut', async () => {
  const trial = site.beside(withSubmodule()).plan({ nodes: { a: {} } }, { a: [{ write: { 'vendor/lib': 'two\n' } }] });
  expect((await trial.run()).json.gates[0].question).toContain("Changes inside a submodule can't land: vendor");
  const { json } = await trial.steer('cut', 'a');
  expect(readFileSync(join(json.kept_workspaces[0], 'work/vendor/lib'), 'utf8')).toBe('two\n');
});

test('a step that fails on the base opens a gate, and `retry` goes on once that is mended', async () => {
  const own = site.beside(withSubmodule().clone());
  const trial = own.plan({ ...checks('true'), nodes: { a: {} } });
  const { json } = await trial.run();
  expect([gates(json), json.gates[0].question]).toEqual([['run/1 base'], expect.stringContaining('submodule vendor')]);
  own.repo.git('config', 'submodule.vendor.update', 'none');
  expect([(await trial.steer('retry')).code, trial.landed()]).toEqual([0, ['a']]);
});

test('a cancel keeps the commit that the gate showed', async () => {
  const trial = site.plan({ nodes: { a: {} } }, { a: [{ usual: true, ...asks }] });
  const { json } = await trial.run();
  await trial.cli('cancel');
  expect((await trial.status()).nodes[0].work).toBe(json.gates[0].commit);
});

test("a read node's scratch files never become work, not even on a retry", async () => {
  const answers = [{ question: 'how many', answer: 'One.', file: 'shared.md', line: 1 }];
  const trial = site.plan(
    { nodes: { a: { access: 'read', questions: ['How many?'], tier: 'capable' } } },
    { a: [{ write: { 'notes.md': 'x' }, report: { status: 'BLOCKED' } }, { report: { status: 'DONE', answers } }] },
  );
  await trial.run();
  const { code, json } = await trial.steer('retry', 'a');
  expect([code, json.tip, site.repo.git('for-each-ref', `refs/execgraph/runs/${trial.id}/work`)]).toEqual([
    0,
    json.base,
    '',
  ]);
});

test('`watch` returns from a run that was paused before its last checks', async () => {
  const trial = await site.plan({ nodes: { a: checks(`touch $DIR/checking; ${awaiting('go')}`) } }).start();
  await until(() => existsSync(join(trial.dir, 'checking')));
  await trial.cli('pause');
  trial.open('go');
  const { code, json } = await trial.watch();
  expect([code, json.state, trial.landed()]).toEqual([3, 'paused', ['a']]);
  expect((await trial.steer('resume')).code).toBe(0);
});

test('`watch` does not report a gate that was answered while no worker was up', async () => {
  const trial = site.plan({ nodes: { a: {} } }, { a: [asks, { usual: true }] });
  const { json } = await trial.run();
  const { server, workers } = await site.services();
  process.kill(workers[0].pid, 'SIGKILL');
  const input = JSON.stringify({ gate: 'a/1', action: 'answer', text: 'That.' });
  const signal = ['workflow', 'signal', '-w', json.workflow_id, '--name', 'decide', '--input', input];
  expect(
    (await exec(await temporalProgram(), [...signal, '--address', server.address], { cwd: '/', env: site.env })).code,
  ).toBe(0);
  expect([(await trial.watch()).code, trial.landed()]).toEqual([0, ['a']]);
});

test('a run that goes on from another still mends its conflict, and reviews the change of both', async () => {
  const trial = site.plan(
    { execution_policy: { reviews: ['spec'] }, nodes: { a: { files: [] }, b: { files: [] } } },
    {
      a: [{ write: { 'shared.md': 'a\n', 'first.md': 'from the first run\n' }, waitFor: 'b' }],
      b: [
        { write: { 'shared.md': 'b\n' }, open: 'b', waitFor: 'go' },
        asks,
        { report: { status: 'DONE' } },
        { write: { 'shared.md': 'a and b\n' } },
      ],
    },
  );
  await trial.start('--parallel', '--optimistic');
  await until(() => trial.landed().length > 0);
  trial.open('go');
  await trial.watch();
  await trial.cli('cancel');
  const { code, json } = await site.cli('run', '--from', trial.id, '--json');
  expect([code, site.repo.git('show', `${json.branch}:shared.md`)]).toEqual([0, 'a and b']);
  expect(trial.calls('run:whole-change')[0].prompt).toContain('+from the first run');
});

test('edits made by hand at a gate do not land with an approval, and are not lost', async () => {
  const trial = site.plan({ nodes: { a: checks({ manual: 'It looks right.' }) } });
  await trial.run();
  writeFileSync(join(trial.calls()[0].cwd, 'a.txt'), 'mine\n');
  expect((await trial.cli('approve', 'a')).stderr).toMatch(/edits that are not in the approved commit.*kept/);
  const { json } = await trial.watch();
  expect(await trial.report()).toContain(`\`${json.kept_workspaces[0]}\` was kept`);
  expect([trial.read('a.txt'), readFileSync(join(json.kept_workspaces[0], 'work/a.txt'), 'utf8')]).toEqual([
    'a',
    'mine\n',
  ]);
});

test('an approval with no such edits gets no warning', async () => {
  const trial = site.plan({ nodes: { a: checks({ manual: 'It looks right.' }) } });
  await trial.run();
  expect(await trial.cli('approve', 'a')).toMatchObject({ code: 0, stderr: expect.not.stringContaining('Warning') });
});
