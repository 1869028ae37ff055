// Runs that the released build saw to their end.
import { checks, until } from '../../support/cli';
import { jsonOf } from '../json';
import { approves, objects } from './reports';
import { logged, NEVER, type Scenario, send, usualCommit, writes } from './scenario';

export const ENDED: Scenario[] = [
  {
    id: 'done',
    name: 'done',
    graph: {
      execution_policy: { reviews: ['spec'] },
      ...checks(logged('whole tree', 'echo All pass.')),
      nodes: { a: {} },
    },
    script: { a: [writes('wrong'), writes('fixed')], 'a:spec': [objects, approves] },
    leftAt: 'done, a done',
    jobs: { before: ['whole tree', 'a', 'whole tree', 'a:spec', 'a', 'whole tree', 'a:spec', 'run:whole-change'] },
    commits: [['a', { 'a.txt': 'fixed' }]],
  },
  {
    id: 'cancelled',
    name: 'cancelled with unlanded work, which `run --from` takes up',
    graph: { nodes: { a: {}, b: { depends_on: ['a'] } } },
    script: { b: [{ write: { 'b.txt': 'half\n' }, waitFor: NEVER }, { sh: 'echo rest >> b.txt' }] },
    async prepare(trial) {
      await until(() => trial.calls('b')[0]);
      await send(trial, 'cancel');
    },
    leftAt: 'cancelled, a done, b ready',
    resume: async ({ site, id }) => (await jsonOf(site.cli('run', '--from', id, '--detach', '--json'))).run,
    jobs: { before: ['a', 'b'], after: ['b'] },
    commits: [usualCommit('a'), ['b', { 'b.txt': 'half\nrest' }]],
  },
];
