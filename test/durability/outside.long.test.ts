// What people can do to a run from Temporal's own UI or CLI, behind execgraph's back.
import { existsSync } from 'node:fs';
import { checks, gates, isAlive, Site, states, type Step, type Trial, until } from '../support/cli';

let site: Site;
let address: string;
beforeAll(async () => {
  site = await Site.open();
  ({ address } = (await site.services()).server);
});

async function workflow(command: string, id: string, ...flags: string[]) {
  const result = await site.temporalAt(address, 'workflow', command, '-w', id, ...flags);
  expect(result).toMatchObject({ code: 0 });
  return result;
}

const half: Step = { write: { 'b.txt': 'half\n' }, waitFor: 'go' };
const rest: Step = { sh: 'echo rest >> b.txt' };
const names = (trial: Trial) => trial.calls().map(({ name }) => name);

/** A run in which `a` has landed, and `b`'s agent has written half its file and is still at work. */
async function halfway(more: object = {}, steps = [half, rest]) {
  const trial = await site.plan({ nodes: { a: {}, b: { depends_on: ['a'] }, ...more } }, { b: steps }).start();
  const agent = await until(() => trial.calls('b')[0]);
  return { trial, agent, id: (await trial.status()).workflow_id };
}

async function ended(trial: Trial) {
  await until(async () => (await trial.status()).ended_at);
  return trial.status();
}

test.each([
  ['cancel', 'run', '', 'cancelled'],
  ['terminate', 'run', '', 'cancelled'],
  ['cancel', 'phase', '/phase/1', 'cancelled'],
  ['terminate', 'phase', '/phase/1', 'failed'],
])('%s of a %s stops the agent and keeps its work, and run --from takes that up', async (how, _, child, state) => {
  const { trial, agent, id } = await halfway();
  await workflow(how, id + child);
  const status = await ended(trial);
  expect([status.state, states(status), isAlive(agent.pid), existsSync(agent.cwd)]).toEqual([
    state,
    { a: 'done', b: expect.stringMatching(/ready|planned/) },
    false,
    false,
  ]);
  expect(status.reason).toMatch(how === 'cancel' ? /cancelled/ : /terminated/i);
  expect(site.repo.git('show', `${status.nodes[1].work}:b.txt`)).toBe('half');

  const { code, json } = await site.cli('run', '--from', trial.id, '--json');
  expect([code, names(trial), json.nodes[0].commit]).toEqual([0, ['a', 'b', 'b'], status.nodes[0].commit]);
  expect(site.repo.git('show', `${json.branch}:b.txt`)).toBe('half\nrest');
});

test('cancel or terminate of a node stops its agent and blocks it, and retry goes on from its files', async () => {
  const more: Step = { sh: 'echo more >> b.txt; touch ../more; sleep 600' };
  const { trial, id } = await halfway({}, [half, more, rest]);
  for (const [call, how, child] of [
    [0, 'terminate', 'b'],
    [1, 'cancel', 'b/2'],
  ] as const) {
    const agent = await until(() => trial.calls('b')[call]);
    await until(() => call === 0 || existsSync(`${agent.cwd}/../more`));
    await workflow(how, `${id}/node/${child}`);
    const { code, json } = await trial.watch();
    expect([code, gates(json), isAlive(agent.pid)]).toEqual([3, [`b/${call + 1} blocked`], false]);
    expect((await trial.cli('diff', 'b')).stdout).toContain(call === 0 ? '+half' : '+more');
    expect((await trial.cli('retry', 'b')).code).toBe(0);
  }
  expect([(await trial.watch()).code, trial.read('b.txt')]).toEqual([0, 'half\nmore\nrest']);
});

test('a run that is terminated while no worker is up is closed by the next command', async () => {
  const { trial, agent, id } = await halfway();
  process.kill((await site.services()).workers[0].pid, 'SIGKILL');
  await workflow('terminate', id);
  const { code, json } = await trial.watch();
  expect([code, json.state, isAlive(agent.pid)]).toEqual([1, 'cancelled', false]);
  expect((await trial.cli('diff', 'b')).stdout).toContain('+half');
});

describe('a reset', () => {
  // `a` is the first phase, and `b` and `c` are the second.
  const twoPhases = { c: { depends_on: ['a'] } };
  const reset = async (id: string, point: (tasks) => string, ...flags: string[]) => {
    const { events } = (await workflow('show', id, '-o', 'json')).json;
    const taskIn = (some) => some.findLast(({ eventType }) => eventType.endsWith('WORKFLOW_TASK_COMPLETED')).eventId;
    const upTo = (type: string) => events.findIndex(({ eventType }) => eventType.endsWith(type));
    const before = (type: string) => taskIn(events.slice(0, upTo(type)));
    const tasks = { first: events[upTo('WORKFLOW_TASK_COMPLETED')].eventId, before, last: taskIn(events) };
    await workflow('reset', id, '--reason', 'test', '--event-id', point(tasks), ...flags);
  };

  test.each([
    ['of the run to its start', '', (tasks) => tasks.first],
    ['of the run to within the first phase', '', (tasks) => tasks.before('CHILD_WORKFLOW_EXECUTION_COMPLETED')],
    ['of the phase to its start', '/phase/2', (tasks) => tasks.first],
    ['of the node to its start', '/node/b', (tasks) => tasks.first],
  ])('%s adopts the live agent, and lands nothing twice', async (_, child, point) => {
    const { trial, agent, id } = await halfway(twoPhases);
    const node = async () => (await workflow('describe', `${id}/node/b`, '-o', 'json')).json;
    const executionOf = ({ workflowExecutionInfo }) => workflowExecutionInfo.execution.runId;
    const old = executionOf(await node());
    await reset(id + child, point);
    await until(() => node().then((now) => executionOf(now) !== old && now.pendingActivities?.[0].lastStartedTime));
    expect(isAlive(agent.pid)).toBe(true);
    trial.open('go');
    const { code, json } = await trial.watch();
    expect([code, names(trial).sort(), trial.landed().sort()]).toEqual([0, ['a', 'b', 'c'], ['a', 'b', 'c']]);
    expect(json.nodes.map(({ commit }) => commit).sort()).toEqual(
      site.repo.git('rev-list', `main..${trial.branch}`).split('\n').sort(),
    );
  });

  test('of a phase whose run has ended leaves that run done', async () => {
    const trial = site.plan({ nodes: { a: {} } });
    const { json } = await trial.run();
    const phase = `${json.workflow_id}/phase/1`;
    await reset(phase, (tasks) => tasks.first);
    await until(async () => !(await workflow('describe', phase, '-o', 'json')).stdout.includes('STATUS_RUNNING'));
    expect(await trial.status()).toMatchObject({ state: 'done', updated_at: json.updated_at });
  });

  test('of a node that has landed lasts no longer than the run', async () => {
    const script = { a: [{ waitFor: 'never' }, { usual: true }, { waitFor: 'never' }], b: [half] };
    const trial = await site.plan({ nodes: { a: {}, b: { depends_on: ['a'] } } }, script).start();
    // The reset gives it this message from the start, so its call is a new one, with no recorded result.
    await until(() => trial.calls('a')[0]);
    await trial.cli('tell', 'a', 'Use UTC.');
    await until(() => trial.calls('b')[0]);
    const node = `${(await trial.status()).workflow_id}/node/a`;
    await reset(node, (tasks) => tasks.first);
    const agent = await until(() => trial.calls('a')[2]);
    trial.open('go');
    expect((await trial.watch()).json.state).toBe('done');
    expect((await workflow('describe', node, '-o', 'json')).stdout).toContain('STATUS_TERMINATED');
    expect([isAlive(agent.pid), trial.calls('a').length, trial.landed()]).toEqual([false, 3, ['a', 'b']]);
  });

  test('to before a follow-up joined keeps its commit', async () => {
    const trial = site.plan({ nodes: { a: { require_human_activation: true } } });
    await trial.run();
    const { workflow_id, tip } = (await trial.cli('followup', '-m', 'More.', '--json')).json;
    await reset(workflow_id, (tasks) => tasks.first);
    await until(
      async () => (await trial.status()).plan_changes?.length && (await trial.cli('activate', 'a')).code === 0,
    );
    const { nodes } = (await trial.watch()).json;
    expect([nodes[1].commit, trial.landed(), names(trial)]).toEqual([tip, ['followup-1', 'a'], ['followup-1', 'a']]);
  });

  test('of a run and of its phase leaves both able to signal and cancel their children', async () => {
    const { trial, agent, id } = await halfway(twoPhases);
    for (const child of ['', '/phase/2']) await reset(id + child, (tasks) => tasks.last);
    expect((await trial.cli('pause')).code).toBe(0);
    expect([(await trial.cli('cancel', '--json')).json.state, isAlive(agent.pid)]).toEqual(['cancelled', false]);
  });

  test('that leaves a phase of the old history behind, and then a cancel, leave nothing running', async () => {
    const trial = await site
      .plan(
        {
          execution_policy: { require_human_activation: true },
          nodes: { a: {}, b: { depends_on: ['a'] }, ...twoPhases },
        },
        { b: [half] },
      )
      .start();
    await trial.cli('activate', '--all');
    const agent = await until(() => trial.calls('b')[0]);
    const id = (await trial.status()).workflow_id;
    // Without its signals, the new history waits at the first gate.
    await reset(id, (tasks) => tasks.before('CHILD_WORKFLOW_EXECUTION_INITIATED'), '--reapply-exclude', 'All');
    expect((await trial.cli('cancel', '--json')).json).toMatchObject({ state: 'cancelled' });
    const phase = async () => (await workflow('describe', `${id}/phase/2`, '-o', 'json')).json.workflowExecutionInfo;
    await until(async () => !(await phase()).status.endsWith('RUNNING'));
    const status = await trial.status();
    expect([status.state, isAlive(agent.pid), names(trial)]).toEqual(['cancelled', false, ['a', 'b']]);
    expect(site.repo.git('show', `${status.nodes[1].work}:b.txt`)).toBe('half');
  });
});

test('a workflow started straight on Temporal runs no command', async () => {
  const trial = site.plan(
    { ...checks('echo >> $DIR/checked'), workspace: { setup: 'echo >> $DIR/checked' }, nodes: { a: {} } },
    { a: [{ report: { status: 'NEEDS_CONTEXT', question: 'Which?' } }] },
  );
  const { workflow_id: id } = (await trial.run()).json;
  const startOf = async (workflowId: string) => {
    const [first] = (await workflow('show', workflowId, '-o', 'json')).json.events;
    const { taskQueue, input } = first.workflowExecutionStartedEventAttributes;
    return { queue: taskQueue.name, input: JSON.parse(Buffer.from(input.payloads[0].data, 'base64').toString()) };
  };
  const [run, phase, node] = await Promise.all([id, `${id}/phase/1`, `${id}/node/a`].map(startOf));
  const before = [trial.lines('checked'), trial.calls(), await trial.status()];

  const attempts = [
    ['run', { ...run.input, run: 'made-up' }],
    ['run', { ...run.input, plan: '0'.repeat(32) }],
    ['run', { run: '../..', plan: 'HEAD:README.md', graph: { nodes: { a: checks(`echo >> ${trial.dir}/checked`) } } }],
    ['run', null],
    ['run', run.input],
    ['run', { ...run.input, carried: { state: phase.input.state, inbox: { signals: [], count: 0 } } }],
    ['phase', phase.input],
    ['node', { ...node.input, execution: 9 }],
    ['node', {}],
  ];
  const outcomes = await Promise.all(
    attempts.map(async ([type, input], number) => {
      const flags = ['--type', type, '--task-queue', run.queue, '--input', JSON.stringify(input), '-o', 'json'];
      return (await site.temporalAt(address, 'workflow', 'execute', '-w', `foreign-${number}`, ...flags)).json.status;
    }),
  );
  expect(outcomes).toEqual(attempts.map(() => 'FAILED'));
  expect([trial.lines('checked'), trial.calls(), await trial.status()]).toEqual(before);
});
