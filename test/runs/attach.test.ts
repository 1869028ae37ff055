import { awaiting, checks, CLI, gates, isAlive, Site, type Trial, until } from '../support/cli';
import { inTerminal } from '../views/pty';

let site: Site;
beforeAll(async () => void (site = await Site.open()));

/** Attaches with a shell that runs these commands, and then leaves. */
const attach = (trial: Trial, commands: string) =>
  site.shell(`execgraph attach a --run ${trial.id} <<'END'\n${commands.replaceAll('$DIR', trial.dir)}\nEND`);

test('a working agent is stopped, nothing starts while the person is there, and retry goes on with their edits', async () => {
  const trial = await site
    .plan(
      { nodes: { a: {}, b: { depends_on: ['a'] } } },
      { a: [{ write: { 'a.txt': 'half\n' }, waitFor: 'never' }, { report: { status: 'DONE' } }] },
    )
    .start();
  await until(() => trial.calls().length === 1);
  expect((await trial.cli('attach', 'b')).stderr).toContain('b is planned, and has no workspace');
  const attached = attach(
    trial,
    `echo mine >> a.txt; '${process.execPath}' '${CLI}' status 2> $DIR/advice; echo > $DIR/inside; ${awaiting('leave')}`,
  );
  await until(() => trial.lines('inside').length > 0);
  expect(isAlive(trial.calls()[0].pid)).toBe(false);
  const refused = await Promise.all(['retry', 'cut', 'attach'].map((command) => trial.cli(command, 'a')));
  expect(refused.map(({ stderr }) => stderr)).toEqual(Array(3).fill(expect.stringContaining('is attached to a')));

  trial.open('leave');
  expect((await attached).stdout).toContain('execgraph retry a/1');
  expect(trial.lines('advice')).toEqual([expect.stringContaining("one of a run's workspaces")]);
  expect(trial.calls()).toHaveLength(1);
  expect([(await trial.steer('retry', 'a')).code, trial.read('a.txt')]).toEqual([0, 'half\nmine']);
  expect(trial.calls('a')[1].prompt).toMatch(/Keep their changes[^]*do only what is missing:\n- a\.txt/);
});

test('checks are stopped too, and a node whose attach was killed can be released', async () => {
  const check = `echo $$ >> $DIR/checking; grep -q mine a.txt || ${awaiting('never')}`;
  const trial = await site.plan({ nodes: { a: checks(check) } }).start();
  await until(() => trial.lines('checking').length > 0);
  await attach(trial, 'echo mine > a.txt; kill -9 $PPID');
  expect(isAlive(Number(trial.lines('checking')[0]))).toBe(false);
  expect((await trial.cli('retry', 'a')).stderr).toContain('execgraph attach a --release');
  expect((await trial.cli('attach', 'a', '--release')).code).toBe(0);
  expect([(await trial.steer('retry', 'a')).code, trial.read('a.txt'), trial.calls().length]).toEqual([0, 'mine', 1]);
});

test('a blocked gate shows the check that the agent gave up on, and in a terminal attach offers retry', async () => {
  const trial = site.plan(
    {
      nodes: {
        a: { tier: 'capable', ...checks('grep mine a.txt || { echo Not mine.; false; }', { manual: 'Look.' }) },
      },
    },
    { a: [{ usual: true }, { report: { status: 'BLOCKED', summary: 'Stuck.' } }] },
  );
  await trial.run();
  expect((await trial.cli('status')).stdout).toMatch(/Stuck\.[^]*\n +Not mine\.[^]*execgraph attach a/);

  const edit = async (text: string) => {
    const argv = [process.execPath, CLI, 'attach', 'a', '--run', trial.id];
    const terminal = inTerminal(argv, { cwd: site.repo.root, env: site.env });
    await terminal.shows('Opening a shell');
    terminal.type(`echo ${text} > a.txt; exit\r`);
    await terminal.shows('Retry a now');
    terminal.type('y\r');
    expect(await terminal.ended).toBe(0);
    return gates((await trial.watch()).json);
  };
  expect([await edit('mine'), await edit('mine too')]).toEqual([['a/2 manual'], ['a/3 manual']]);
  expect([(await trial.steer('approve', 'a')).code, trial.read('a.txt'), trial.calls().length]).toEqual([
    0,
    'mine too',
    2,
  ]);
});
