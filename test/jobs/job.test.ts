import { spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import { makeFolder, readJobRecord } from '../../src/jobs/folder';
import { Supervisors } from '../../src/jobs/launch';
import { hasStarted, listJobs, liveJobs, runJob, stopJob } from '../../src/jobs/job';
import { outputTail } from '../../src/jobs/output';
import { awaitFile, isRunning, killSupervisor, linesOf, supervisorOf, until, useSandbox } from './support';

const box = useSandbox();
const touch = (name) => writeFileSync(box.path(name), '');
const FOREVER = 'echo $$ > pid; exec sleep 600';

/** Shell code that leaves a process in a session of its own, holding the job's stdout. */
const daemon = (name, env = 'process.env', then = 'child.unref()') =>
  `"$NODE" -e 'const child = child_process.spawn("/bin/sleep", ["600"], { detached: true, stdio: "inherit", env: ${env} });
    fs.writeFileSync("${name}", String(child.pid)); ${then}'`;

/** Starts a job and leaves it with nobody following. */
async function abandon(spec) {
  const following = new AbortController();
  const result = runJob(spec, following.signal);
  await until(() => readJobRecord(spec.dir, 'program'));
  following.abort('enough');
  await expect(result).rejects.toBe('enough');
}

/** A program that runs this job, as a worker would. */
function starterOf(spec) {
  const contents = `require('./src/jobs/job').runJob(${JSON.stringify(spec)})`;
  const outfile = box.path('starter.js');
  buildSync({
    stdin: { contents, resolveDir: resolve('.') },
    bundle: true,
    platform: 'node',
    packages: 'external',
    outfile,
  });
  mkdirSync(box.path('node_modules'));
  symlinkSync(resolve('.'), box.path('node_modules/execgraph'));
  return outfile;
}

describe('running', () => {
  test('gives the exit code, and keeps the streams apart', async () => {
    const spec = box.job('echo out; echo err >&2; exit 3');
    const end = await runJob(spec);
    expect(end).toEqual({ kind: 'exited', code: 3, startedAt: expect.any(Number), endedAt: expect.any(Number) });
    expect([outputTail(spec.dir, 'stdout', 99), outputTail(spec.dir, 'stderr', 99)]).toEqual(['out\n', 'err\n']);
  });

  test('merges the streams in order', async () => {
    const spec = box.job('echo 1; echo 2 >&2; echo 3', { mergeOutput: true });
    await runJob(spec);
    expect(await linesOf(spec.dir)).toEqual(['1', '2', '3']);
  });

  test('survives a program that kills its own group', async () => {
    expect(await runJob(box.job('kill -9 0'))).toMatchObject({ kind: 'signalled', signal: 'SIGKILL' });
  });

  test.each([
    ['wc -c', '1200000'],
    ['echo unread', 'unread'],
  ])('passes over 1 MB of input to `%s`', async (script, printed) => {
    const spec = box.job(script, { stdin: '語'.repeat(400_000) });
    expect(await runJob(spec)).toMatchObject({ code: 0 });
    expect(outputTail(spec.dir, 'stdout', 99).trim()).toBe(printed);
  });

  test.each([
    [{ argv: ['no-such-program'] }, 'no-such-program was not found'],
    [{ cwd: '/no/such/folder' }, 'the folder /no/such/folder does not exist'],
    [{ argv: ['sh', 'x'.repeat(3_000_000)] }, 'too long'],
  ])('says why it could not start (%#)', async (more, reason) => {
    expect(await runJob(box.job('', more))).toMatchObject({
      kind: 'unstartable',
      reason: expect.stringContaining(reason),
    });
  });

  test('passes NODE_OPTIONS on, and does not obey it', async () => {
    process.env.NODE_OPTIONS = '--require ./missing';
    const spec = box.job('echo "$NODE_OPTIONS"', { env: { NODE_OPTIONS: process.env.NODE_OPTIONS } });
    await runJob(spec).finally(() => delete process.env.NODE_OPTIONS);
    expect(await linesOf(spec.dir)).toEqual(['--require ./missing']);
  });

  test('keeps its files private, and the environment out of them', async () => {
    const spec = box.job('true', { env: { TOKEN: 'made-up-token' } });
    await runJob(spec);
    expect(statSync(spec.dir).mode & 0o777).toBe(0o700);
    for (const name of readdirSync(spec.dir)) {
      expect(statSync(join(spec.dir, name)).mode & 0o777).toBe(0o600);
      expect(box.read(`jobs/job/${name}`)).not.toContain('made-up-token');
    }
  });
});

describe('at most once', () => {
  test('callers that race, and one that comes late, all get the one end', async () => {
    const spec = box.job('echo ran >> runs');
    const ends = await Promise.all(Array.from({ length: 6 }, () => runJob(spec)));
    expect(ends).toEqual(Array(6).fill(await runJob(spec)));
    expect(box.read('runs')).toBe('ran\n');
  });

  test('a folder with no claim has not started', async () => {
    const spec = box.job('exit 4');
    mkdirSync(spec.dir, { recursive: true });
    expect(hasStarted(spec.dir)).toBe(false);
    expect(await runJob(spec)).toMatchObject({ code: 4 });
    expect(hasStarted(spec.dir)).toBe(true);
  });

  test('a job outlives kill -9 of its starter, and is adopted', async () => {
    const spec = box.job(`echo $$ >> pid; ${awaitFile('go')}; exit 7`);
    const starter = spawn(process.execPath, [starterOf(spec)], { detached: true, env: process.env });
    const pid = await box.pid('pid');
    process.kill(-starter.pid!, 'SIGKILL');
    await until(() => starter.signalCode);
    const adopted = runJob(spec);
    touch('go');
    expect(await adopted).toMatchObject({ code: 7 });
    expect(box.read('pid')).toBe(`${pid}\n`);
  });

  test.each([
    ['pids that strangers have now', (text) => text.replace(/"boot":"[^"]+"/, '"boot":"earlier"')],
    ['records cut short', () => ''],
  ])('after a reboot that left %s, the job is lost and nobody is killed', async (_case, age) => {
    const stranger = box.job(FOREVER, {}, 'stranger');
    await abandon(stranger);
    const spec = box.job('touch ran');
    mkdirSync(spec.dir);
    for (const name of ['claim.json', 'program.json'])
      writeFileSync(join(spec.dir, name), age(box.read(`jobs/stranger/${name}`)));
    expect(await runJob(spec)).toMatchObject({ kind: 'lost' });
    expect(existsSync(box.path('ran'))).toBe(false);
    expect(isRunning(await box.pid('pid'))).toBe(true);
  });
});

describe('limits', () => {
  test('time runs out with nobody following', async () => {
    const spec = box.job(FOREVER, { timeoutMs: 500 });
    await abandon(spec);
    await until(() => listJobs(box.path('jobs'))[0].end);
    expect(await runJob(spec)).toMatchObject({ kind: 'timed_out' });
  });

  test('silence ends a job, and output puts that off', async () => {
    const quiet = runJob(box.job(FOREVER, { silenceMs: 200 }, 'quiet'));
    const chatty = runJob(box.job('while :; do echo . >&2; sleep 0.05; done', { silenceMs: 2000, timeoutMs: 2500 }));
    expect(await Promise.all([quiet, chatty])).toMatchObject([{ kind: 'silent' }, { kind: 'timed_out' }]);
  });

  test('time spent frozen does not count', async () => {
    const spec = box.job(`${awaitFile('go')}; sleep 0.2`, { timeoutMs: 3000 });
    await abandon(spec);
    process.kill(supervisorOf(spec.dir), 'SIGSTOP');
    await sleep(3100);
    process.kill(supervisorOf(spec.dir), 'SIGCONT');
    touch('go');
    expect(await runJob(spec)).toMatchObject({ kind: 'exited', code: 0 });
  });
});

describe.each(['default', 'ps'])('processes, by the %s table', (table) => {
  beforeAll(() => void (process.env.EXECGRAPH_PROCESS_TABLE = table));
  afterAll(() => void delete process.env.EXECGRAPH_PROCESS_TABLE);

  test('what a job leaves behind is swept, by tag or by group, and its neighbour is not', async () => {
    await abandon(box.job(FOREVER, {}, 'neighbour'));
    const end = await runJob(box.job(`${daemon('tagged')}; env -i /bin/sleep 600 & echo $! > grouped`));
    expect(end).toMatchObject({ code: 0 });
    const pids = await Promise.all(['tagged', 'grouped', 'pid'].map(box.pid));
    expect(pids.map(isRunning)).toEqual([false, false, true]);
  });

  test('stopping finds a descendant with no tag and a session of its own', async () => {
    const spec = box.job(daemon('hidden', '{}', ''));
    const end = runJob(spec);
    const hidden = await box.pid('hidden');
    await stopJob(spec.dir);
    expect(isRunning(hidden)).toBe(false);
    expect(await end).toMatchObject({ kind: 'stopped' });
  });

  test('with its supervisor dead a job lives on, and is lost only when its program ends', async () => {
    const spec = box.job(`${daemon('daemon')}; ${awaitFile('go')}; echo result`);
    const end = runJob(spec);
    const left = await box.pid('daemon');
    await killSupervisor(spec.dir);
    expect(liveJobs(box.path('jobs'))).toHaveLength(1);
    expect(await Promise.race([end, sleep(300, 'following')])).toBe('following');
    touch('go');
    expect(await end).toMatchObject({ kind: 'lost' });
    expect(await linesOf(spec.dir)).toEqual(['result']);
    expect(isRunning(left)).toBe(false);
  });

  test('stopping works with the supervisor dead', async () => {
    const spec = box.job(FOREVER);
    await abandon(spec);
    const pid = await box.pid('pid');
    await killSupervisor(spec.dir);
    await stopJob(spec.dir);
    expect(isRunning(pid)).toBe(false);
    expect(await runJob(spec)).toMatchObject({ kind: 'stopped' });
  });
});

(process.platform === 'linux' ? test : test.skip)('a daemon is caught while it still forks and execs', async () => {
  for (let round = 0; round < 5; round++) {
    const keys = [...'abc'].map((letter) => letter + round);
    const script = (key) =>
      `setsid sh -c 'echo $$ > ${key}; ( (exec env env env env env env sleep 60 &) &)' & until [ -s ${key} ]; do :; done`;
    await Promise.all(keys.map((key) => runJob(box.job(script(key), {}, key))));
    const sessions = keys.map((key) => box.read(key).trim()).join();
    expect(spawnSync('ps', ['-o', 'state=', '-s', sessions], { encoding: 'utf8' }).stdout).toMatch(/^[Z\s]*$/);
  }
});

describe('taking over', () => {
  test('the timeout holds, even if the supervisor never noted the program', async () => {
    const spec = box.job(FOREVER, { timeoutMs: 2000 });
    await abandon(spec);
    await killSupervisor(spec.dir);
    rmSync(join(spec.dir, 'program.json'));
    expect(await runJob(spec)).toMatchObject({ kind: 'timed_out' });
    expect(isRunning(await box.pid('pid'))).toBe(false);
  });

  test('a job that was left paused goes on', async () => {
    const spec = box.job(`echo $$ > pid; ${awaitFile('go')}; echo result`);
    await abandon(spec);
    process.kill(await box.pid('pid'), 'SIGSTOP');
    await killSupervisor(spec.dir);
    touch('go');
    await runJob(spec);
    expect(await linesOf(spec.dir)).toEqual(['result']);
  });
});

describe('stopping', () => {
  test('a program may finish what it does on SIGINT', async () => {
    const spec = box.job(`trap 'sleep 0.2; echo saved; exit' INT; echo $$ > pid; ${awaitFile('never')}`);
    const end = runJob(spec);
    await box.pid('pid');
    await Promise.all([stopJob(spec.dir), stopJob(spec.dir)]);
    expect(await end).toMatchObject({ kind: 'stopped' });
    expect(await linesOf(spec.dir)).toEqual(['saved']);
  });

  test('neither ignoring SIGINT nor a frozen supervisor saves a job', async () => {
    const deaf = box.job(`trap '' INT; echo $$ > deaf; exec sleep 600`, {}, 'deaf');
    const frozen = box.job(FOREVER);
    await Promise.all([deaf, frozen].map(abandon));
    const pids = [await box.pid('deaf'), await box.pid('pid'), supervisorOf(frozen.dir)];
    process.kill(supervisorOf(frozen.dir), 'SIGSTOP');
    await Promise.all([stopJob(deaf.dir), stopJob(frozen.dir)]);
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test.each([
    ['before it is asked for', (spec) => stopJob(spec.dir).then(() => runJob(spec))],
    [
      'while its supervisor loads',
      async (spec) => {
        const running = runJob(spec);
        await stopJob(spec.dir);
        return running;
      },
    ],
  ])('a job stopped %s never runs', async (_when, race) => {
    expect(await race(box.job('touch ran'))).toMatchObject({ kind: 'stopped' });
    expect(existsSync(box.path('ran'))).toBe(false);
  });

  test('an ended job keeps its end', async () => {
    const spec = box.job('true');
    const end = await runJob(spec);
    await stopJob(spec.dir);
    expect(await runJob(spec)).toEqual(end);
  });

  test('a job whose folder is deleted ends', async () => {
    const spec = box.job(FOREVER);
    await abandon(spec);
    const pids = [await box.pid('pid'), supervisorOf(spec.dir)];
    rmSync(spec.dir, { recursive: true, maxRetries: 5 });
    await until(() => !pids.some(isRunning));
    expect(liveJobs(box.path('jobs'))).toEqual([]);
  });

  test('a job started inside a job ends with the outer one', async () => {
    const starter = starterOf(box.job(FOREVER, {}, 'inner'));
    const script = `EXECGRAPH_HOME="$PWD/home" "$NODE" "${starter}" & until [ -s pid ]; do sleep 0.02; done; kill -9 $!`;
    expect(await runJob(box.job(script))).toMatchObject({ code: 0 });
    expect([await box.pid('pid'), supervisorOf(box.path('jobs/inner'))].filter(isRunning)).toEqual([]);
  });
});

test('a supervisor takes one job after another, and hands on nothing from them', async () => {
  const script = 'echo $PPID $OWN done';
  const supervisors = new Supervisors();
  const said = async (key, env = {}) => {
    const spec = box.job(script, { env: { PATH: process.env.PATH!, ...env } }, key);
    makeFolder(spec.dir);
    await supervisors.launch(spec);
    return box.read(`jobs/${key}/stdout`);
  };
  const [first, second] = [await said('a', { OWN: 'own' }), await said('b')];
  expect(first).toContain(' own ');
  expect(second).toBe(first.replace(' own', ''));
});

describe('slots', () => {
  const holder = (key) => box.job(`echo $((EXECGRAPH_SLOT + 100)) > ${key}; exec sleep 600`, {}, key);
  const slotOf = async (key) => {
    await abandon(holder(key));
    return (await box.pid(key)) - 100;
  };

  test('jobs that start together get the smallest numbers', async () => {
    expect((await Promise.all([...'abcdef'].map(slotOf))).sort()).toEqual([0, 1, 2, 3, 4, 5]);
  });

  test('a slot is held as long as any process of its job lives', async () => {
    expect(await slotOf('a')).toBe(0);
    await killSupervisor(holder('a').dir);
    expect(await slotOf('b')).toBe(1);
    const { pid } = readJobRecord(holder('a').dir, 'program')!;
    process.kill(pid, 'SIGKILL');
    await until(() => !isRunning(pid));
    expect(await slotOf('c')).toBe(0);
    await stopJob(holder('b').dir);
    expect(await slotOf('d')).toBe(1);
  });
});

test('jobs are listed oldest first, and ended ones leave no marker to look at', async () => {
  expect([listJobs(box.path('jobs')), liveJobs(box.path('jobs'))]).toEqual([[], []]);
  const [ended, live] = [box.job('true', {}, 'z'), box.job(FOREVER, {}, 'a')];
  const end = await runJob(ended);
  await abandon(live);
  touch('jobs/stray-file');
  const running = { dir: live.dir, label: live.label, startedAt: expect.any(Number) };
  expect(listJobs(box.path('jobs'))).toEqual([
    { dir: ended.dir, label: ended.label, startedAt: end.startedAt, end },
    running,
  ]);
  expect(liveJobs(box.path('jobs'))).toEqual([running]);
  expect(readdirSync(box.path('jobs/.live'))).toEqual(['a']);
});
