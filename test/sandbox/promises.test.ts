// What holds for every job holds for a confined one.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { awaiting, checks, isAlive, sandboxed, type Site, type Trial, until } from '../support/cli';
import { makeRepo } from '../support/repo';
import { homeOf, openSite, REACH, reach } from './support';

let site: Site;
beforeAll(async () => void (site = await openSite()));

const hasFile = (trial: Trial, name: string) => existsSync(join(trial.dir, name));
/** Those whose command line or environment names the trial's run. Other test files have runs of the same id. */
const processesOf = ({ id }: Trial) =>
  execFileSync('ps', ['axwwe', '-o', 'command='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(site.env.EXECGRAPH_HOME))
    .filter((line) => line.includes(`EXECGRAPH_RUN=${id} `) || line.includes(`/runs/${id}/workspaces/`));

function jobOf(trial: Trial, kind: string) {
  const jobs = join(trial.stateDir(), 'jobs');
  const name = readdirSync(jobs).find((one) => one.includes(kind));
  return (record: string) => JSON.parse(readFileSync(join(jobs, name, `${record}.json`), 'utf8'));
}

async function kill(pid: number): Promise<void> {
  process.kill(pid, 'SIGKILL');
  await until(() => !isAlive(pid));
}

test('two nodes whose checks listen on one port pass side by side, and with no sandbox do not', async () => {
  // Each keeps its port until both have tried for it.
  const listening = (id: string, other: string) =>
    checks(
      `{ ${awaiting(`${other} tried`)}; ${awaiting(`${id} tried`)}; } | { ${reach('listen', 18_080)} || echo busy; } | { read -r line; touch '$DIR/${id} tried'; [ "$line" = listening ]; }`,
    );
  const graph = {
    execution_policy: { parallel_execution: 'allowed', max_concurrent_checks: 2, max_fix_rounds: 0 },
    nodes: { a: listening('a', 'b'), b: listening('b', 'a') },
  };
  const confined = site.plan({ ...graph, ...sandboxed([REACH]) });
  expect((await confined.run()).json.state).toBe('done');
  const open = site.plan(graph);
  await open.run();
  const logs = await Promise.all(['a', 'b'].map(async (node) => (await open.cli('logs', node)).stdout));
  expect(logs.join('')).toContain('EADDRINUSE');
  // A check that fails beside another is run again alone, so only the log tells them apart.
  for (const node of ['a', 'b']) expect((await confined.cli('logs', node)).stdout).not.toContain('EADDRINUSE');
});

test('an agent outlives the worker and its supervisor, is adopted, and leaves no process', async () => {
  const daemon = 'env -i setsid sleep 987 > /dev/null 2>&1 &';
  const trial = site.plan(
    { ...sandboxed(), nodes: { a: {} } },
    { a: [{ usual: true, waitFor: 'go', sh: daemon, report: { status: 'DONE', summary: 'Adopted.' } }] },
  );
  await trial.start();
  await until(() => trial.calls().length === 1);
  expect(processesOf(trial)).not.toEqual([]);
  await kill((await site.services()).workers[0].pid);
  await kill(jobOf(trial, 'implement')('claim').supervisor.pid);
  trial.open('go');
  expect([(await trial.watch()).code, trial.calls().length, trial.landed()]).toEqual([0, 1, ['a']]);
  expect(processesOf(trial)).toEqual([]);
  expect(execFileSync('ps', ['axww'], { encoding: 'utf8' })).not.toContain('sleep 987');
});

test('a job that is stopped has its grace period, and so has its child', async () => {
  const child = `process.on("SIGINT", () => setTimeout(() => { fs.writeFileSync("$DIR/child ended", ""); process.exit() }, 100)); fs.writeFileSync("$DIR/began", ""); setInterval(() => {}, 1000)`;
  const command = `trap 'echo saved > a.txt; exit 0' INT; node -e '${child}' & wait`;
  const trial = await site.plan({ ...sandboxed(), agents: { implementer: { command } }, nodes: { a: {} } }).start();
  await until(() => hasFile(trial, 'began'));
  expect((await trial.cli('cancel')).code).toBe(0);
  expect(site.repo.git('show', `refs/execgraph/runs/${trial.id}/work/a:a.txt`)).toBe('saved');
  expect([hasFile(trial, 'child ended'), processesOf(trial)]).toEqual([true, []]);
});

test('the sandbox ends with its proxy, and the call is made again', async () => {
  const trial = await site
    .plan({ ...sandboxed(), nodes: { a: {} } }, { a: [{ waitFor: 'never' }, { usual: true }] })
    .start();
  await until(() => trial.calls().length === 1);
  await kill(jobOf(trial, 'implement')('program').pid);
  expect([(await trial.watch()).code, trial.calls().length, processesOf(trial)]).toEqual([0, 2, []]);
});

test('a signal is told from an exit code, and `pkill node` spares the sandbox', async () => {
  const trial = site.plan({
    ...sandboxed(),
    execution_policy: { max_fix_rounds: 0, parallel_execution: 'allowed' },
    nodes: { a: checks('pkill -x node; kill -SEGV $$'), b: checks('exit 139') },
  });
  const questions = (await trial.run()).json.gates.map(({ question }) => question).join('\n');
  expect(questions).toContain('$$` was ended by SIGSEGV');
  expect(questions).toContain('`exit 139` exited with 139');
});

test('what setup leaves in the home folder is there for checks, and what a check leaves is not', async () => {
  const trial = site.plan({
    ...sandboxed(),
    workspace: { setup: 'mkdir -p ~/.cache/tool && echo installed > ~/.cache/tool/file' },
    execution_policy: { max_fix_rounds: 0 },
    verification: { autofix: 'test ! -e ~/.ssh && cat ~/.cache/tool/file >> a.txt', required_checks: [] },
    nodes: {
      a: checks(
        { run: 'echo poisoned > ~/.cache/tool/file', stage: 0 },
        { run: 'grep installed ~/.cache/tool/file', stage: 1 },
      ),
    },
  });
  homeOf(site).write({ '.ssh/id_made_up': 'a made-up key' });
  expect([(await trial.run()).json.gates, trial.read('a.txt')]).toEqual([[], 'a\ninstalled']);
  expect(existsSync(join(site.env.HOME, '.cache/tool'))).toBe(false);
});

test('`verify`, a later run and the planner are confined too', async () => {
  const secret = 'test ! -e ~/.ssh/id_made_up';
  homeOf(site).write({ '.ssh/id_made_up': 'a made-up key' });
  const agents = { implementer: { command: `${secret} && echo "$EXECGRAPH_NODE" >> a.txt` } };
  const trial = site.plan({ agents, ...checks(secret), nodes: { a: {} } });
  expect((await trial.run('--sandbox')).code).toBe(0);
  expect((await trial.cli('verify')).code).toBe(0);
  const followed = await trial.cli('followup', '-m', 'More.', '--json');
  expect([followed.json.state, followed.stderr]).toEqual(['done', expect.stringMatching(/Kept from .*--sandbox/)]);

  const report = JSON.stringify({ status: 'DONE', nodes: { a: { tier: 'fast', reason: 'Small.' } } });
  const planner = { command: `${secret} && ! touch x && echo '${report}' > "$EXECGRAPH_REPORT"` };
  const { file } = site.plan({ agents: { planner }, nodes: { a: {} } });
  expect((await site.cli('refine', file)).code).toBe(1);
  expect((await site.cli('refine', file, '--sandbox', '--json')).json.changes).toHaveLength(1);
});

test('`attach` opens the workspace inside its sandbox', async () => {
  homeOf(site).write({ '.ssh/id_made_up': 'a made-up key' });
  const script = { a: [{ report: { status: 'NEEDS_CONTEXT', question: 'Which?' } }] };
  const trial = site.plan({ ...sandboxed(), nodes: { a: {} } }, script);
  await trial.run();
  const { stdout, stderr } = await site.shell(
    `echo 'cat README.md ~/.ssh/id_made_up' | execgraph attach a --run ${trial.id}`,
  );
  expect([stdout, stderr]).toEqual([
    expect.stringContaining('A project.'),
    expect.stringContaining('inside its sandbox'),
  ]);
  expect(stdout).not.toContain('made-up key');
});

test('with a bubblewrap that has no overlays, caches start empty and stay private', async () => {
  const old = await openSite(makeRepo());
  const bwrap =
    '#!/bin/sh\ncase "$*" in *overlay*) echo "bwrap: Unknown option" >&2; exit 1; esac\nexec /usr/bin/bwrap "$@"\n';
  homeOf(old).write({ 'bin/bwrap': bwrap, '.npm/package': 'cached' });
  execFileSync('chmod', ['+x', join(old.env.HOME, 'bin/bwrap')]);
  old.env.PATH = `${old.env.HOME}/bin:${old.env.PATH}`;
  const trial = old.plan(
    {
      ...sandboxed(),
      workspace: { setup: 'test ! -e ~/.npm/package; echo own > ~/.npm/package' },
      nodes: { a: checks('grep own ~/.npm/package') },
    },
    { a: [{ usual: true, sh: 'echo poisoned > ~/.npm/package' }] },
  );
  expect([(await trial.run()).code, homeOf(old).read('.npm/package')]).toEqual([0, 'cached']);
  expect((await old.cli('doctor', trial.file)).stdout).toContain('Package caches start empty');
});
