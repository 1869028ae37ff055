// A run that can't move says why, and can always be ended.
import { once } from 'node:events';
import { cpSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CLI, exec, gates, isAlive, Site, type Trial, until } from '../support/cli';
import { makeRepo, tempDir } from '../support/repo';

let site: Site;
beforeAll(async () => {
  site = await Site.open();
});

const atWork = async (where = site) => {
  const trial = await where.plan({ nodes: { a: {} } }, { a: [{ usual: true, waitFor: 'go' }] }).start();
  return { trial, agent: (await until(() => trial.calls()[0])).pid };
};
const savedWork = (trial: Trial) => trial.site.repo.git('show', `refs/execgraph/runs/${trial.id}/work/a:a.txt`);

function copyOfBuild(): string {
  const folder = tempDir();
  const project = join(dirname(CLI), '..');
  for (const part of ['dist', 'package.json']) cpSync(join(project, part), join(folder, part), { recursive: true });
  symlinkSync(join(project, 'node_modules'), join(folder, 'node_modules'));
  return folder;
}

/** A copy of this build with one file changed, as a function that runs its CLI. */
function buildWith(file: string, change: (text: string) => string) {
  const folder = copyOfBuild();
  writeFileSync(join(folder, 'dist/cli.js'), '\n// Another build.\n', { flag: 'a' });
  writeFileSync(join(folder, file), change(readFileSync(join(folder, file), 'utf8')));
  return (...args: string[]) =>
    exec(process.execPath, [join(folder, 'dist/cli.js'), ...args], { cwd: site.repo.root, env: site.env });
}

const unfitBuild = () =>
  buildWith('dist/workflows.js', (text) => text.replaceAll("call('implement'", "call('another'"));

test('a worker is replaced neither by an older build nor by one that cannot replay its runs', async () => {
  const { trial, agent } = await atWork();
  const { workers } = await site.services();
  const older = buildWith('package.json', (text) => text.replace(/"version": ".*"/, '"version": "0.0.9"'));
  const unfit = unfitBuild();
  expect((await older('up')).stderr).toContain('stays: this execgraph is older');
  expect((await unfit('up')).stderr).toMatch(/stays: this execgraph can't replay an open run \(.*node\/a/);
  expect((await site.services()).workers).toEqual(workers);

  // With no worker up, nothing stops it.
  await site.cli('down');
  await unfit('up');
  trial.open('go');
  const { code, stdout } = await unfit('watch', '--run', trial.id);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/keeps failing \(.*[Nn]ondeterminism[^]*cancel --force/)]);
  expect((await trial.status()).stalls).toMatchObject([{ kind: 'workflow' }]);
  expect((await site.cli('doctor')).stdout).toContain(`FAILED  run ${trial.id}: The run ${trial.id} is stuck`);
  expect(await unfit('cancel', '--run', trial.id)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Waiting for the run to stop[^]*Gave up[^]*cancel --force/),
  });

  const forced = await trial.cli('cancel', '--force', '--json');
  expect([forced.json.state, isAlive(agent), savedWork(trial)]).toEqual(['cancelled', false, 'a']);
  await site.cli('down');
});

test('a run that one build is stuck on goes on with the build that ran it', async () => {
  const { trial } = await atWork();
  const unfit = unfitBuild();
  await site.cli('down');
  await unfit('up');
  trial.open('go');
  expect((await unfit('watch', '--run', trial.id)).code).toBe(1);
  expect((await unfit('list')).stderr).toContain(`The run ${trial.id} is stuck`);
  // Temporal waits longer for each attempt, and by now for longer than the next worker takes to start.
  const { address } = (await unfit('up', '--json')).json.server;
  const node = ['-w', `${(await trial.status()).workflow_id}/node/a`, '-o', 'json'];
  const describe = () => site.temporalAt(address, 'workflow', 'describe', ...node);
  await until(async () => (await describe()).json.pendingWorkflowTask.attempt >= 4);
  await site.cli('down');
  const { code, json } = await trial.watch();
  expect([code, json.stalls, trial.calls().length]).toEqual([0, [], 1]);
});

test("a phase's tasks get no less time than Temporal's default, since one that times out can damage its history", async () => {
  const { workflow_id } = (await site.plan({ nodes: { a: {} } }).run()).json;
  const { json } = await site.temporal('workflow', 'describe', '-w', `${workflow_id}/phase/1`, '-o', 'json');
  expect(parseFloat(json.executionConfig.defaultWorkflowTaskTimeout)).toBeGreaterThanOrEqual(10);
});

/** The stalls of a run whose worker is frozen. Its last round is dated back, in place of waiting for half a minute. */
const stallsOnceSilent = (trial: Trial) =>
  until(async () => {
    const minuteAgo = new Date(Date.now() - 60_000);
    utimesSync(join(trial.stateDir(), '../../worker/worker.json'), minuteAgo, minuteAgo);
    const { stalls } = await trial.status();
    return stalls.some(({ kind }) => kind === 'service') && stalls;
  });

test('a frozen worker is shown, with the way out, until it thaws', async () => {
  const { trial } = await atWork();
  const [{ pid }] = (await site.services()).workers;
  process.kill(pid, 'SIGSTOP');
  try {
    const stalls = await stallsOnceSilent(trial);
    expect(stalls.at(-1).reason).toContain(`(pid ${pid}) does not respond. \`execgraph down\` then`);
    expect((await site.cli('doctor')).stdout).toContain(`FAILED  run ${trial.id}: The worker (pid ${pid})`);
    const { child } = trial.watch();
    const [said] = await once(child.stderr, 'data').finally(() => child.kill());
    expect(said).toContain("Waiting for the worker and Temporal's server to answer");
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await until(async () => (await trial.status()).stalls.length === 0);
  trial.open('go');
  expect([(await trial.watch()).code, trial.calls().length]).toEqual([0, 1]);
});

test('a worker that keeps ending as it starts is shown with its log, until it starts again', async () => {
  const own = site.beside(makeRepo());
  const program = (own.program = join(copyOfBuild(), 'dist/cli.js'));
  const { trial } = await atWork(own);
  const [{ pid }] = (await own.services()).workers;
  own.program = CLI;
  writeFileSync(program, 'console.error("A module is missing."); process.exit(1);');
  process.kill(pid, 'SIGKILL');
  expect(await until(async () => (await trial.status()).stalls[0])).toEqual({
    kind: 'service',
    reason: expect.stringMatching(/The worker keeps ending[^]*A module is missing/),
  });
  // Its advice, to start one with `watch`, would hide the cause.
  expect((await trial.cli('status')).stdout).not.toContain('No worker is up');
  cpSync(CLI, program);
  await until(async () => (await trial.status()).stalls.length === 0);
  trial.open('go');
  expect([(await trial.watch()).code, trial.calls().length]).toEqual([0, 1]);
});

test('a worker that `cancel --force` has to stop comes back for the other runs, with their environments', async () => {
  const [{ trial }, { trial: other }] = [await atWork(), await atWork()];
  const [{ pid }] = (await site.services()).workers;
  process.kill(pid, 'SIGSTOP');
  const { code, stderr } = await trial.cli('cancel', '--force');
  expect([code, stderr, isAlive(pid)]).toEqual([0, expect.stringContaining(`(pid ${pid}) does not let go`), false]);
  other.open('go');
  await until(async () => (await other.status()).state === 'done');
  expect(other.calls()).toHaveLength(1);
});

test('a frozen server is shown, and `cancel --force` ends a run while that and the worker are frozen', async () => {
  const { trial, agent } = await atWork();
  const { server, workers } = await site.services();
  const { workflow_id } = await trial.status();
  process.kill(server.pid, 'SIGSTOP');
  expect(await until(async () => (await trial.status()).stalls[0])).toMatchObject({ kind: 'connection' });
  process.kill(workers[0].pid, 'SIGSTOP');
  // What the worker noted before must not hide that it has frozen since.
  expect(await stallsOnceSilent(trial)).toMatchObject([{ kind: 'connection' }, { kind: 'service' }]);
  const { json } = await trial.cli('cancel', '--force', '--json').finally(() => process.kill(server.pid, 'SIGCONT'));
  expect([json.state, isAlive(agent), savedWork(trial)]).toEqual(['cancelled', false, 'a']);

  const describe = () => site.temporal('workflow', 'describe', '-w', workflow_id, '-o', 'json');
  await until(async () => (await describe()).json.workflowExecutionInfo.status.includes('TERMINATED'));
  expect([(await trial.status()).state, trial.calls().length]).toEqual(['cancelled', 1]);
});

test('a signing key that waits for a person is found by doctor, opens a gate, and holds up no cancel', async () => {
  const own = site.beside(makeRepo());
  const { trial } = await atWork(own);
  const signer = join(trial.dir, 'signer');
  const sign = `cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo made-up-signature`;
  writeFileSync(signer, `#!/bin/sh\n[ -e '${trial.dir}/unlocked' ] || exec sleep 600\n${sign}`, { mode: 0o755 });
  own.repo.git('config', 'commit.gpgSign', 'true');
  own.repo.git('config', 'gpg.program', signer);
  trial.open('go');
  const [doctor, { json }] = await Promise.all([own.cli('doctor', trial.file), trial.watch()]);
  expect([doctor.code, doctor.stdout]).toEqual([1, expect.stringMatching(/FAILED +git signing: .*waiting for a pass/)]);
  expect([gates(json), json.gates[0].question]).toEqual([['a/1 blocked'], expect.stringContaining('Signing a commit')]);
  expect([(await trial.cli('cancel')).code, savedWork(trial)]).toEqual([0, 'a']);

  // That commit has no signature, and must not land without one.
  trial.open('unlocked');
  const { branch } = (await own.cli('run', '--from', trial.id, '--json')).json;
  expect(own.repo.git('cat-file', 'commit', branch)).toContain('gpgsig made-up-signature');
});

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'] as const)('a command that %s ends leaves no git waiting', async (signal) => {
  const own = site.beside(makeRepo());
  const trial = own.plan({ nodes: { a: {} } });
  const signer = join(trial.dir, 'signer');
  writeFileSync(signer, `#!/bin/sh\necho $$ >> '${trial.dir}/signers'; exec sleep 150`, { mode: 0o755 });
  own.repo.git('config', 'commit.gpgSign', 'true');
  own.repo.git('config', 'gpg.program', signer);
  const doctor = own.cli('doctor', trial.file);
  const pid = Number(await until(() => trial.lines('signers')[0]));
  doctor.child.kill(signal);
  await doctor;
  expect(doctor.child.signalCode).toBe(signal);
  await until(() => !isAlive(pid));
});

test('a status that cannot be saved is not shown as if it were current', async () => {
  const { trial } = await atWork();
  const runDir = trial.stateDir();
  writeFileSync(join(runDir, 'accounts'), 'in the way');
  trial.open('go');
  expect(await until(async () => (await trial.status()).stalls[0])).toMatchObject({ kind: 'status' });
  rmSync(join(runDir, 'accounts'));
  expect((await trial.cli('cancel', '--json')).json.state).toBe('cancelled');
});

test('a filter that hangs holds up no cancel, and the workspace is kept', async () => {
  const own = site.beside(makeRepo({ '.gitattributes': 'a.txt filter=slow\n' }));
  const { trial } = await atWork(own);
  own.repo.git('config', 'filter.slow.clean', `echo $$ >> '${trial.dir}/filters'; exec sleep 600`);
  trial.open('go');
  await until(() => trial.lines('filters').length > 0);
  const { state, kept_workspaces: kept } = (await trial.cli('cancel', '--force', '--json')).json;
  expect([state, readFileSync(join(kept[0], 'work/a.txt'), 'utf8')]).toEqual(['cancelled', 'a\n']);
  await until(() => !trial.lines('filters').map(Number).some(isAlive));
});

test('after a key has refused to sign, `retry` saves the finished call and does not make it again', async () => {
  const own = site.beside(makeRepo());
  own.repo.git('config', 'commit.gpgSign', 'true');
  own.repo.git('config', 'gpg.program', 'false');
  const trial = own.plan({ nodes: { a: {} } });
  const { json, stderr } = await trial.run();
  expect([stderr, json.gates[0].question]).toEqual([
    expect.stringContaining('Warning: git signing'),
    expect.stringContaining('Signing a commit failed'),
  ]);
  own.repo.git('config', 'commit.gpgSign', 'false');
  const { code, json: done } = await trial.steer('retry', 'a');
  expect([code, done.cost.calls, trial.calls().length, trial.read('a.txt')]).toEqual([0, 1, 1, 'a']);
});
