// Where no sandbox starts. The tests of one that does are in test/sandbox.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../src/os/programs';
import { Site } from '../support/cli';
import { tempDir } from '../support/repo';

let site: Site;
beforeAll(async () => void (site = await Site.open()));

test.each([
  ['the flag', {}, ['--sandbox']],
  ['the graph', { sandbox: true }, []],
])('a run that asks for a sandbox by %s does not start', async (_, more, flags) => {
  const trial = site.plan({ ...more, nodes: { a: {} } });
  const { code, stderr } = await trial.run(...flags);
  expect([code, stderr, trial.calls()]).toEqual([2, expect.stringMatching(/these tests have none\n {2}Fix: /), []]);
});

test('`doctor` says how to get bubblewrap, and fails only if the graph needs it', async () => {
  const PATH = tempDir();
  for (const name of ['git', 'rm']) symlinkSync(findProgram(name, '/', site.env.PATH), join(PATH, name));
  for (const [sandbox, level] of [
    [false, 'warning'],
    [true, 'failure'],
  ]) {
    const { json } = await site.cliWith({ PATH }, 'doctor', site.plan({ sandbox, nodes: { a: {} } }).file, '--json');
    expect(json.checks).toContainEqual({
      ...{ subject: 'sandbox', level, detail: 'bubblewrap (bwrap) is not on PATH.' },
      fix: expect.stringContaining('apt install bubblewrap'),
    });
  }
});

test('an unattended run says in one line that it has none, and its plan keeps format 1', async () => {
  const trial = site.plan({ nodes: { a: {} } });
  const { json, stderr } = await trial.run('--unattended');
  expect(stderr.split('\n').filter((line) => /sandbox/i.test(line))).toEqual([expect.stringMatching(/^No sandbox: /)]);
  const plan = site.repo.git('show', `refs/execgraph/runs/${trial.id}/records:plans/${json.plan}`);
  expect(JSON.parse(plan).format).toBe(1);
});
