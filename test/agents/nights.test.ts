// Runs with the real agents, through what a night may bring.
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Client, Connection } from '@temporalio/client';
import { readJobRecord } from '../../src/jobs/folder';
import { liveJobs } from '../../src/jobs/job';
import { checks, gates, type Site, until } from '../support/cli';
import { DONE } from './support/contract';
import { KEY } from './support/homes';
import { pause, steps } from './support/model';
import { callsOf, jobsDirOf, kill, killWorker, useAgents } from './support/site';

const agents = useAgents();
const write = (name: string) => ({ write: `${name}.txt`, content: `${name}\n` });

test('a usage limit is waited out through a worker restart, uses no retry, and holds no other agent', async () => {
  const { site } = agents;
  // Three limits would spend every retry. The last is renewed until the worker has been killed.
  const resets: number[] = [];
  const askedAt: number[] = [];
  let killed = false;
  const limit = () => {
    askedAt.push(Date.now());
    resets.push(Math.ceil(Date.now() / 1000 + (resets.length < 2 ? 1 : 6)) * 1000);
    return { fail: { usageLimitUntil: resets.at(-1) } };
  };
  agents.scripts = {
    'Task a': steps(write('a'), limit),
    'Task a, continued': () => (killed ? (askedAt.push(Date.now()), DONE) : limit()),
    'Task b': steps(write('b'), DONE),
  };
  const subscriber = { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: KEY };
  const trial = site.plan({ agents: { implementer: 'claude' }, nodes: { a: {}, b: { agent: 'codex' } } });
  await site.cliWith(subscriber, 'run', trial.file, '--id', trial.id, '--detach');
  await until(() => resets.length >= 3 && trial.landed().includes('b'));

  await until(async () => Date.parse((await trial.status()).waits[0]?.until) === resets.at(-1));
  await until(async () => /claude is held back until .*usage limit/.test((await trial.cli('status')).stdout));
  await killWorker(site);
  killed = true;
  expect((await site.cliWith(subscriber, 'watch', '--run', trial.id)).code).toBe(0);

  expect(trial.landed()).toEqual(['b', 'a']);
  expect((await callsOf(trial)).a).toEqual([
    ...resets.map(() => 'claude implement standard limit'),
    'claude implement standard finished',
  ]);
  resets.forEach((reset, index) => expect(askedAt[index + 1]).toBeGreaterThanOrEqual(reset));
});

test("at Claude Code's usage limit, Codex finishes the node from its partial work", async () => {
  const limit = { fail: { usageLimitUntil: Math.ceil(Date.now() / 1000 + 3600) * 1000 } };
  const [began, finished] = [steps(write('a-half'), limit), steps({ run: 'cp a-half.txt a.txt' }, DONE)];
  const tookOver = ({ prompt }) => /usage limit[^]*a-half\.txt/.test(prompt);
  agents.scripts = { 'Task a': (request) => (tookOver(request) ? finished : began)(request) };
  const trial = agents.site.plan({
    agents: { implementer: { use: 'claude', fallback: 'codex' } },
    execution_policy: { reviews: ['combined'] },
    nodes: { a: { files: ['a*'], ...checks('test -f a.txt') } },
  });
  const subscriber = { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: KEY };
  expect((await agents.site.cliWith(subscriber, 'run', trial.file, '--id', trial.id)).code).toBe(0);
  expect(trial.read('a.txt')).toBe('a-half');
  expect((await callsOf(trial)).a).toEqual([
    'claude implement standard limit',
    'codex implement standard finished',
    'codex review capable finished',
  ]);
  expect(await trial.report()).toContain('Implemented by claude, met a limit; then codex, for claude');
});

test('a worker killed in mid-call repeats no model request of Claude Code, Codex or Gemini', async () => {
  const names = ['claude', 'codex', 'gemini'];
  const midway = names.map((name) => {
    const paused = pause();
    agents.scripts[`Task ${name}`] = steps(write(name), paused.step, DONE);
    return paused;
  });
  const trial = agents.site.plan({
    agents: { implementer: 'claude' },
    execution_policy: { parallel_execution: 'allowed' },
    nodes: Object.fromEntries(names.map((agent) => [agent, { agent }])),
  });
  await trial.start();
  await Promise.all(midway.map(({ reached }) => reached));
  await killWorker(agents.site);

  // They carry on with no worker, and race the next one's start.
  for (const { release } of midway) release({ run: 'true' });
  expect([(await trial.watch()).code, trial.landed().sort()]).toEqual([0, names]);
  for (const name of names)
    expect(agents.asked(`Task ${name}`).map(({ results }) => results.length)).toEqual([0, 1, 2]);
  expect(agents.requests).toHaveLength(9);
  for (const name of names) expect((await trial.cli('logs', name)).stdout).toContain(`\n[edits] ${name}.txt\n`);
});

test("after a reboot in mid-call, `watch` resumes Claude Code's conversation with its edits in place", async () => {
  const midway = pause();
  agents.scripts = {
    'Task a': steps(write('half'), midway.step),
    'Task a, continued': steps({ run: 'cat half.txt' }, write('rest'), DONE),
  };
  const trial = agents.site.plan({ agents: { implementer: 'claude' }, nodes: { a: { files: ['*.txt'] } } });
  await trial.start();
  await midway.reached;
  const { server, workers } = await agents.site.services();
  const [{ dir }] = liveJobs(jobsDirOf(trial));
  await kill(workers[0].pid, server.pid, readJobRecord(dir, 'claim').supervisor.pid, readJobRecord(dir, 'program').pid);

  expect([(await trial.watch()).code, trial.files()]).toEqual([0, ['README.md', 'half.txt', 'rest.txt']]);
  const [resumed, afterReading] = agents.asked('Task a, continued');
  expect(JSON.stringify(resumed.body)).toContain('# Task a\\n');
  expect(afterReading.results).toEqual(['half']);
  expect(await callsOf(trial)).toEqual({ a: ['claude implement standard lost', 'claude implement standard finished'] });
});

/** Every text and payload in the histories of a run and its children. */
async function historiesOf(site: Site, workflowId: string) {
  const found = { workflows: [] as string[], plain: [] as string[], gzipped: [] as string[] };
  const collect = (value: unknown): void => {
    if (typeof value === 'string') found.plain.push(value);
    else if (ArrayBuffer.isView(value)) {
      const bytes = Buffer.from(value as Uint8Array);
      if (bytes[0] === 0x1f && bytes[1] === 0x8b) found.gzipped.push(gunzipSync(bytes).toString());
      else found.plain.push(bytes.toString());
    } else Object.values(value ?? {}).forEach(collect);
  };
  const connection = await Connection.connect({ address: (await site.services()).server.address });
  for (const queue = [workflowId]; queue.length > 0;) {
    const id = queue.shift();
    const { events } = await new Client({ connection }).workflow.getHandle(id).fetchHistory();
    found.workflows.push(id.slice(workflowId.length));
    collect(events);
    queue.push(
      ...events.flatMap((event) => event.startChildWorkflowExecutionInitiatedEventAttributes?.workflowId ?? []),
    );
  }
  await connection.close();
  return found;
}

test('a key and another value, printed by the agent and by a check, are kept in the raw job output alone', async () => {
  const { site } = agents;
  const planted = { DATABASE_URL: 'postgres://shop:7c1e9b55@localhost/shop' };
  const leaks = (text: string) => [KEY, planted.DATABASE_URL].some((secret) => text.includes(secret));
  const print = 'echo "$ANTHROPIC_API_KEY $DATABASE_URL"';
  const marks = /\[\$\w+_API_KEY\] \[\$DATABASE_URL\]/;
  // Enough concerns to make a payload that is compressed.
  const report = ({ results: [printed] }) => {
    const concerns = Array.from({ length: 40 }, (_, index) => `${printed} ${index} ${'word '.repeat(400)}`);
    return { report: { status: 'DONE_WITH_CONCERNS', summary: printed, concerns } };
  };
  agents.scripts = { 'Task a': steps({ run: print }, write('a'), report), 'Task a, continued': steps(DONE) };
  const trial = site.plan({
    agents: { implementer: 'claude' },
    notify: 'cat > /dev/null',
    nodes: { a: checks(`${print}; false`) },
  });
  const run = await site.cliWith(planted, 'run', trial.file, '--id', trial.id, '--json');
  expect(gates(run.json)).toEqual(['a/1 blocked']);

  // These are read from a shell that has neither value.
  const commands = ['status', 'report', 'report --json', 'report --html', 'logs a', 'logs a --raw', 'logs a --json'];
  for (const command of commands) {
    const { stdout, stderr } = await site.cliWith({ ANTHROPIC_API_KEY: '' }, ...command.split(' '), '--run', trial.id);
    expect([command, leaks(stdout + stderr), /\$DATABASE\\?_URL/.test(stdout)]).toEqual([command, false, true]);
  }
  await trial.cli('cancel');

  const { workflows, plain, gzipped } = await historiesOf(site, run.json.workflow_id);
  expect(workflows).toEqual(['', '/phase/1', '/node/a']);
  for (const texts of [plain, gzipped]) expect(texts.some((text) => marks.test(text))).toBe(true);
  const objects = site.repo.git('cat-file', '--batch-all-objects', '--batch');
  expect([...plain, ...gzipped, objects, run.stdout, run.stderr].filter(leaks)).toEqual([]);

  const holding = readdirSync(site.env.EXECGRAPH_HOME, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && leaks(readFileSync(join(entry.parentPath, entry.name), 'latin1')))
    .map((entry) => relative(jobsDirOf(trial), join(entry.parentPath, entry.name)));
  expect(new Set(holding.map((path) => path.replace(/^\w[^/]*/, '<job>')))).toEqual(new Set(['<job>/stdout']));
});
