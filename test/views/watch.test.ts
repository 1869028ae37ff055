import { once } from 'node:events';
import { CLI, Site, states, type Trial, until } from '../support/cli';
import { inTerminal, KEYS } from './pty';

let site: Site;
beforeAll(async () => (site = await Site.open()));

const ASKS = { report: { status: 'NEEDS_CONTEXT', question: 'Which \x1b]0;colour\x07?' } };
const PARALLEL = { parallel_execution: 'allowed' };

const watchInTerminal = (trial: Trial, variables = {}) =>
  inTerminal([process.execPath, CLI, 'watch', '--run', trial.id], {
    cwd: site.repo.root,
    env: { ...site.env, ...variables },
  });

describe('on a terminal', () => {
  test('activates nodes together, answers a question and approves a diff, all at the prompt', async () => {
    const trial = await site
      .plan(
        {
          execution_policy: { require_human_activation: true },
          nodes: { a: {}, b: { verification: { required_checks: [{ manual: 'Look.' }] } } },
        },
        { a: [ASKS, { usual: true }], b: [{ waitFor: 'answered', write: { 'b.txt': 'a new line\n' } }] },
      )
      .start();
    const terminal = watchInTerminal(trial);
    await terminal.shows('2 nodes ready to start');
    terminal.type(`a${KEYS.enter}`);
    await terminal.shows('Which \\x1b]0;colour\\x07?');
    await terminal.shows('Your answer:');
    terminal.type(`Bleu pâle${KEYS.enter}`);
    await until(() => trial.calls('a').length === 2);
    trial.open('answered');
    await terminal.shows('+a new line');
    terminal.type(KEYS.down + KEYS.enter);

    expect(await terminal.ended).toBe(0);
    expect(trial.calls('a')[1].prompt).toContain('Bleu pâle');
    expect(trial.landed().sort()).toEqual(['a', 'b']);
    expect(terminal.text()).toContain(`git merge ${trial.branch}`);
    expect(terminal.raw()).not.toContain('\x1b]');
    expect(await trial.report()).toContain('a person named them in one activate');
  });

  test('stays live under a prompt, drops it when it is answered elsewhere, and leaves the run going on Ctrl-C', async () => {
    const talks = { waitFor: 'talk', sh: `printf '\\033[32mEditing\\033[0m b now\\n'; sleep 100` };
    const trial = await site
      .plan({ execution_policy: PARALLEL, nodes: { a: {}, b: {} } }, { a: [ASKS, { usual: true }], b: [talks] })
      .start();
    const terminal = watchInTerminal(trial, { NO_COLOR: '1' });
    await terminal.shows('Your answer:');
    terminal.type('Half an');
    trial.open('talk');
    await terminal.shows('└ Editing b now');
    await terminal.shows('Your answer: Half an');
    await trial.cli('answer', 'a', 'Red.');
    await terminal.shows('a/1 was answered elsewhere.');
    terminal.type(KEYS.ctrlC);

    expect(await terminal.ended).toBe(130);
    expect(terminal.text()).toContain('The run goes on');
    expect(terminal.raw()).not.toMatch(/\[\d+m/);
    expect(states(await trial.status()).b).toBe('active');
  });

  test("asks nothing of a run's own agent", async () => {
    const terminal = watchInTerminal(await site.plan({ nodes: { a: {} } }, { a: [ASKS] }).start(), {
      EXECGRAPH_NODE: 'x',
    });
    expect(await terminal.ended).toBe(3);
    expect(terminal.text()).not.toContain('Your answer');
  });
});

test('in a pipe it prints plain lines, and each way of leaving has its exit code', async () => {
  const script = {
    a: [{ waitFor: 'ask', ...ASKS }, { usual: true as const }],
    b: [{ usual: true as const, waitFor: 'finish' }],
  };
  const trial = await site.plan({ execution_policy: PARALLEL, nodes: { a: {}, b: {} } }, script).start();
  const goesOn = expect.stringContaining('The run goes on');
  expect(await trial.cli('watch', '--timeout', '0.2')).toMatchObject({ code: 1, stderr: goesOn });

  const interrupted = trial.cli('watch');
  await once(interrupted.child.stdout, 'data');
  interrupted.child.kill('SIGINT');
  expect(await interrupted).toMatchObject({ code: 130, stderr: goesOn });

  trial.open('ask');
  const atGate = await trial.cli('watch', '--until', 'gate', '--json');
  expect([atGate.code, atGate.json.state, atGate.json.gates[0].id]).toEqual([3, 'running', 'a/1']);
  expect((await trial.cli('watch', '--timeout', '200ms')).code).toBe(3);

  await trial.cli('pause');
  await trial.cli('answer', 'a', 'Red.');
  const paused = trial.cli('watch');
  await once(paused.child.stdout, 'data');
  trial.open('finish');
  const { code, stdout } = await paused;
  expect(code).toBe(3);
  expect(stdout).toMatch(/^[\d:]{8} b: implement$[^]*execgraph resume/m);
  expect(stdout).not.toContain('\x1b');

  expect((await trial.steer('resume')).code).toBe(0);
});

test('starts a worker again when it dies', async () => {
  const trial = await site.plan({ nodes: { a: {} } }, { a: [{ usual: true, waitFor: 'finish' }] }).start();
  const watching = trial.cli('watch');
  await Promise.all([once(watching.child.stdout, 'data'), until(() => trial.calls().length > 0)]);
  process.kill((await site.services()).workers[0].pid, 'SIGKILL');
  trial.open('finish');
  expect((await watching).code).toBe(0);
  expect(trial.calls()).toHaveLength(1);
});
