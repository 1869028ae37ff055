// Uses every command once with `--json`, on a run that fills as many of the outputs' lists as one run can.
import { once } from 'node:events';
import { join } from 'node:path';
import { checks, type Script, type Site, Trial } from '../support/cli';
import { jsonOf } from './json';
import { approves, asks, objects } from './scenarios/reports';
import { writes } from './scenarios/scenario';

const WAITS_FOR_A_PERSON = 3;
const BAD_INPUT = 2;

// `idle` is never activated, so every status has a gate, whatever moment a command returns at.
const GRAPH = {
  project: { id: 'test', outcome: 'It all works.' },
  execution_policy: { reviews: ['spec'], require_human_activation: true, budget: { usd: 50, tokens: 1e6 } },
  ...checks('true', { manual: 'It reads well.', when: 'end' }),
  nodes: {
    look: { access: 'read', questions: ['What is it?'] },
    a: { title: 'A', tier: 'capable', depends_on: ['look'], ...checks('test -f a.txt', { manual: 'It looks right.' }) },
    b: { depends_on: ['a'], lands_with: 'c' },
    c: { depends_on: ['b'] },
    unwanted: { files: ['a.txt'] },
    idle: {},
  },
};

const answers = [{ question: 1, answer: 'A project.', file: 'README.md', line: 1 }];
const done = { status: 'DONE_WITH_CONCERNS', summary: 'Done.', concerns: ['Slow.'], usage: { usd: 1, tokens: 10 } };
const SCRIPT: Script = {
  look: [{ report: { status: 'DONE', answers } }],
  a: [asks, { report: { status: 'BLOCKED' } }, writes('first'), writes('second'), { ...writes('third'), report: done }],
  'a:spec': [objects, approves],
};

/** What `worker` prints once it is ready. It stays in the foreground until it is stopped. */
async function foregroundWorker(site: Site): Promise<unknown> {
  const worker = site.cli('worker', '--json');
  await Promise.race([once(worker.child.stdout, 'data'), worker]);
  worker.child.kill('SIGTERM');
  return (await worker).json;
}

/** The outputs by command, with that of a failed command under `error`. */
export async function useEveryCommand(site: Site): Promise<Record<string, unknown[]>> {
  const outputs: Record<string, unknown[]> = {};
  async function expecting(exitCode: number, command: string, ...args: string[]): Promise<void> {
    (outputs[command] ??= []).push(await jsonOf(site.cli(command, ...args, '--json'), exitCode));
  }
  const use = (command: string, ...args: string[]) => expecting(0, command, ...args);
  async function steer(command: string, ...args: string[]): Promise<void> {
    await use(command, ...args);
    await expecting(WAITS_FOR_A_PERSON, 'watch');
  }

  const trial = new Trial(site, 'every-command', GRAPH, SCRIPT);
  site.repo.commit({ 'plan.md': '# Plan\n\n- [x] Add `src/a.ts`\n- Add `src/b.ts`\n- ~~Add a cache~~\n' });
  await use('init', '--output', join(trial.dir, 'starter.yaml'), '--check', 'true');
  await use('import', 'plan.md');
  await use('plan', trial.file, '--parallel');
  await use('doctor', trial.file);
  await use('up');

  await expecting(WAITS_FOR_A_PERSON, 'run', trial.file, '--id', trial.id);
  await steer('activate', 'look', 'a', 'b', 'c');
  await steer('answer', 'a', 'PostgreSQL');
  await steer('retry', 'a', '-m', 'Try again.');
  await steer('reject', 'a', '-m', 'Make it better.');
  await use('diff', 'a');
  await steer('approve', 'a', '-m', 'Good.');
  await steer('cut', 'unwanted', '-m', 'Not needed.');
  await steer('pause');
  await steer('resume');
  trial.setGraph({ ...GRAPH, nodes: { ...GRAPH.nodes, idle: { files: ['other.txt'] }, added: {} } });
  await use('replan', '--dry-run');

  for (const command of ['status', 'list', 'diff', 'report', 'ui']) await use(command);
  await use('logs', 'a');
  outputs.error = [await jsonOf(site.cli('status', '--run', 'no-such-run', '--json'), BAD_INPUT)];

  await use('cancel');
  await use('sync');
  await use('clean', '--yes');
  outputs.worker = [await foregroundWorker(site)];
  await use('up');
  await use('down');
  return outputs;
}
