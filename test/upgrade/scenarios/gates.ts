// Runs that wait for a person: one at each kind of gate, and a paused one.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checks, type Step, type Trial, until } from '../../support/cli';
import { approves, asks, disputes, objects, rules } from './reports';
import { logged, type Scenario, send, usualCommit, writes } from './scenario';

const usual: Step = { usual: true };
const costsADollar: Step = { usual: true, report: { status: 'DONE', usage: { usd: 1, tokens: 1000 } } };
const lastPrompt = (trial: Trial): string => trial.calls('a').at(-1).prompt;

export const AT_GATES: Scenario[] = [
  {
    id: 'activation',
    name: 'at an activation gate',
    graph: { execution_policy: { require_human_activation: true }, nodes: { a: {} } },
    leftAt: 'waiting, a ready, gate a/1 activation',
    resume: (trial) => send(trial, 'activate', 'a'),
    jobs: { after: ['a'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'question',
    name: 'at a question gate',
    graph: { nodes: { a: {} } },
    script: { a: [{ ...writes('draft'), ...asks }, { sh: 'echo answered >> a.txt' }] },
    leftAt: 'waiting, a blocked, gate a/1 question',
    resume: (trial) => send(trial, 'answer', 'a/1', 'PostgreSQL'),
    jobs: { before: ['a'], after: ['a'] },
    commits: [['a', { 'a.txt': 'draft\nanswered' }]],
    verify: (trial) => expect(lastPrompt(trial)).toContain('PostgreSQL'),
  },
  {
    id: 'scope',
    name: 'at a scope gate',
    graph: { nodes: { a: checks(logged('check')) } },
    script: { a: [{ write: { 'a.txt': 'a\n', 'stray.txt': 'stray\n' } }, {}] },
    leftAt: 'waiting, a blocked, gate a/1 scope',
    resume: (trial) => send(trial, 'approve', 'a/1'),
    jobs: { before: ['a', 'a', 'check'] },
    commits: [['a', { 'a.txt': 'a', 'stray.txt': 'stray' }]],
  },
  {
    id: 'dispute',
    name: 'at a dispute gate',
    graph: { execution_policy: { reviews: ['spec'] }, nodes: { a: {} } },
    script: { a: [usual, disputes], 'a:spec': [objects, approves], 'a:arbitrate': [rules('UNSETTLED')] },
    leftAt: 'waiting, a blocked, gate a/1 dispute',
    resume: (trial) => send(trial, 'approve', 'a/1'),
    jobs: { before: ['a', 'a:spec', 'a', 'a:arbitrate'], after: ['run:whole-change'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'manual',
    name: 'at a manual gate',
    graph: { ...checks(logged('whole tree')), nodes: { a: checks(logged('check'), { manual: 'It looks right.' }) } },
    leftAt: 'waiting, a blocked, gate a/1 manual',
    resume: (trial) => send(trial, 'approve', 'a/1'),
    jobs: { before: ['whole tree', 'a', 'check', 'whole tree'], after: ['whole tree'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'dependency',
    name: 'at a dependency gate',
    graph: { nodes: { a: {}, b: { depends_on: ['a'] } } },
    script: { a: [asks] },
    async prepare(trial) {
      await trial.watch();
      await send(trial, 'cut', 'a');
    },
    leftAt: 'waiting, a cut, b blocked, gate b/1 dependency',
    resume: (trial) => send(trial, 'approve', 'b/1'),
    jobs: { before: ['a'], after: ['b'] },
    commits: [usualCommit('b')],
  },
  {
    id: 'blocked',
    name: 'at a blocked gate',
    graph: { nodes: { a: { tier: 'capable' } } },
    script: { a: [{ report: { status: 'BLOCKED', advice: 'Split it in two.' } }, usual] },
    leftAt: 'waiting, a blocked, gate a/1 blocked',
    resume: (trial) => send(trial, 'retry', 'a/1', '-m', 'Keep it whole.'),
    jobs: { before: ['a'], after: ['a'] },
    commits: [usualCommit('a')],
    verify: (trial) => expect(lastPrompt(trial)).toContain('Keep it whole.'),
  },
  {
    id: 'blocked-edited',
    name: 'at a blocked gate, with an edit made by hand in its workspace',
    graph: { execution_policy: { max_fix_rounds: 1 }, nodes: { a: checks(logged('check', 'grep -q right a.txt')) } },
    script: { a: [writes('wrong'), writes('still wrong')] },
    async prepare(trial) {
      const [{ question }] = (await trial.watch()).json.gates;
      writeFileSync(join(/Its workspace: (.*)/.exec(question)[1], 'a.txt'), 'right\n');
    },
    leftAt: 'waiting, a blocked, gate a/1 blocked',
    resume: (trial) => send(trial, 'retry', 'a/1'),
    jobs: { before: ['a', 'check', 'a', 'check'], after: ['check'] },
    commits: [['a', { 'a.txt': 'right' }]],
  },
  {
    id: 'planning',
    name: 'at a planning gate',
    graph: { nodes: { done: {}, a: { depends_on: ['done'] } } },
    script: {
      a: [
        { ...writes('draft'), report: { status: 'PLAN_CONFLICT', advice: 'It needs a queue.' } },
        { sh: 'echo replanned >> a.txt' },
      ],
    },
    leftAt: 'waiting, done done, a blocked, gate a/1 planning',
    // A replan is refused if it changes a done node, so the current build must hash `done` as the release did.
    async resume(trial) {
      trial.setGraph({ nodes: { done: {}, queue: {}, a: { depends_on: ['done', 'queue'] } } });
      await send(trial, 'replan');
    },
    jobs: { before: ['done', 'a'], after: ['queue', 'a'] },
    commits: [usualCommit('done'), usualCommit('queue'), ['a', { 'a.txt': 'draft\nreplanned' }]],
  },
  {
    id: 'base',
    name: 'at a base gate',
    graph: { ...checks({ name: 'tests', run: logged('whole tree', 'test -f a.txt') }), nodes: { a: {} } },
    leftAt: 'waiting, a ready, gate run/1 base, excused tests',
    resume: (trial) => send(trial, 'approve', 'run/1'),
    jobs: { before: ['whole tree'], after: ['a', 'whole tree', 'whole tree'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'budget',
    name: 'at a budget gate',
    graph: { nodes: { a: {}, b: {} } },
    script: { a: [costsADollar], b: [costsADollar] },
    flags: ['--budget', '1'],
    leftAt: 'waiting, a done, b ready, gate run/1 budget',
    resume: (trial) => send(trial, 'approve', 'run/1', '--budget', '5'),
    jobs: { before: ['a'], after: ['b'] },
    commits: [usualCommit('a'), usualCommit('b')],
    verify: (_, { ended }) => expect(ended).toMatchObject({ budget: { usd: 5 }, cost: { usd: 2, tokens: 2000 } }),
  },
  {
    id: 'final',
    name: 'at a final gate',
    graph: { execution_policy: { reviews: ['combined'] }, nodes: { a: {} } },
    script: { 'run:whole-change': [objects] },
    leftAt: 'waiting, a done, gate run/1 final',
    resume: (trial) => send(trial, 'approve', 'run/1'),
    jobs: { before: ['a', 'a:combined', 'run:whole-change'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'paused',
    name: 'paused',
    graph: { nodes: { a: {}, b: { depends_on: ['a'] } } },
    script: { a: [{ usual: true, waitFor: 'paused' }] },
    async prepare(trial) {
      await until(() => trial.calls('a')[0]);
      await send(trial, 'pause');
      trial.open('paused');
    },
    leftAt: 'paused, a done, b ready',
    resume: (trial) => send(trial, 'resume'),
    jobs: { before: ['a'], after: ['b'] },
    commits: [usualCommit('a'), usualCommit('b')],
  },
];
