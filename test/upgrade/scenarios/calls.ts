// Runs with an agent at work. Each kind of call has a job key of its own, which the current build must arrive at too.
import { checks, isAlive, type Trial } from '../../support/cli';
import { approves, asks, disputes, objects, rules } from './reports';
import { GO, heldCall, logged, NEVER, type Scenario, send, usualCommit, writes } from './scenario';

const heldFix = { ...writes('fixed'), waitFor: GO };
const fixed: Scenario['commits'] = [['a', { 'a.txt': 'fixed' }]];
const savedWork = (trial: Trial, node: string) =>
  trial.site.repo.git('show', `refs/execgraph/runs/${trial.id}/work/${node}:${node}.txt`);

export const IN_CALLS: Scenario[] = [
  {
    id: 'implementer',
    name: "in an implementer's call",
    graph: { nodes: { a: {}, b: { depends_on: ['a'], ...checks(logged('check')) }, c: { depends_on: ['b'] } } },
    script: { b: [heldCall] },
    leftAt: 'running, a done, b active implement, c planned',
    jobs: { before: ['a'], during: ['b'], after: ['check', 'c'] },
    commits: [usualCommit('a'), usualCommit('b'), usualCommit('c')],
  },
  {
    id: 'after-answer',
    name: 'in the call that follows an answer',
    graph: { nodes: { a: {} } },
    script: { a: [asks, heldCall] },
    async prepare(trial) {
      await trial.watch();
      await send(trial, 'answer', 'a/1', 'PostgreSQL');
    },
    leftAt: 'running, a active implement',
    jobs: { before: ['a'], during: ['a'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'fix-check',
    name: 'in a fix round for a failed check',
    graph: { nodes: { a: checks(logged('check', 'grep fixed a.txt || { echo It is wrong.; false; }')) } },
    script: { a: [writes('wrong'), heldFix] },
    leftAt: 'running, a active fix',
    jobs: { before: ['a', 'check'], during: ['a'], after: ['check'] },
    commits: fixed,
  },
  {
    id: 'fix-finding',
    name: "in a fix round for a reviewer's finding",
    graph: { execution_policy: { reviews: ['spec'] }, nodes: { a: {} } },
    script: { a: [writes('wrong'), heldFix], 'a:spec': [objects, approves] },
    leftAt: 'running, a active fix',
    jobs: { before: ['a', 'a:spec'], during: ['a'], after: ['a:spec', 'run:whole-change'] },
    commits: fixed,
  },
  {
    id: 'reviewer',
    name: "in a reviewer's call",
    graph: { execution_policy: { reviews: ['spec', 'quality'] }, nodes: { a: checks(logged('check')) } },
    script: { 'a:quality': [heldCall] },
    leftAt: 'running, a active verify',
    jobs: { before: ['a', 'check', 'a:spec'], during: ['a:quality'], after: ['run:whole-change'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'arbiter',
    name: "in an arbiter's call",
    graph: { execution_policy: { reviews: ['spec'] }, nodes: { a: {} } },
    script: {
      a: [{ usual: true }, disputes],
      'a:spec': [objects, approves],
      'a:arbitrate': [{ ...rules('OVERRULED'), waitFor: GO }],
    },
    leftAt: 'running, a active arbitrate',
    jobs: { before: ['a', 'a:spec', 'a'], during: ['a:arbitrate'], after: ['run:whole-change'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'final-review',
    name: 'in the review of the whole change',
    graph: { execution_policy: { reviews: ['combined'] }, nodes: { a: {} } },
    script: { 'run:whole-change': [heldCall] },
    leftAt: 'running final, a done',
    jobs: { before: ['a', 'a:combined'], during: ['run:whole-change'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'excused',
    name: 'in a call, with a check excused because it fails on the base',
    graph: {
      ...checks({ name: 'tests', run: logged('whole tree', 'test -f b.txt') }),
      nodes: { a: {}, b: { depends_on: ['a'] } },
    },
    script: { a: [heldCall] },
    flags: ['--allow-red-base'],
    leftAt: 'running, a active implement, b planned, excused tests',
    // The check still fails when `a` lands, and that must start no fix round.
    jobs: { before: ['whole tree'], during: ['a'], after: ['whole tree', 'b', 'whole tree', 'whole tree'] },
    commits: [usualCommit('a'), usualCommit('b')],
    verify: (_, { ended }) => expect(ended.excused_checks).toEqual([]),
  },
  {
    id: 'shared',
    name: 'in a call, and shared through a git remote',
    graph: { ...checks(logged('whole tree')), nodes: { a: {}, b: { depends_on: ['a'] } } },
    script: { b: [heldCall] },
    flags: ['--remote', 'origin'],
    leftAt: 'running, a done, b active implement',
    jobs: { before: ['whole tree', 'a', 'whole tree'], during: ['b'], after: ['whole tree', 'whole tree'] },
    commits: [usualCommit('a'), usualCommit('b')],
    verify(trial, { ended }) {
      const tip = `refs/execgraph/runs/${trial.id}/tip`;
      expect(trial.site.repo.git('ls-remote', 'origin', tip)).toBe(`${ended.tip}\t${tip}`);
    },
  },
  {
    id: 'to-cut',
    name: 'in a call, whose node is then cut',
    graph: { nodes: { a: {}, b: {} } },
    script: { a: [{ usual: true, waitFor: NEVER }] },
    leftAt: 'running, a active implement, b ready',
    resume: (trial) => send(trial, 'cut', 'a'),
    jobs: { during: ['a'], after: ['b'] },
    commits: [usualCommit('b')],
    verify(trial, { ended }) {
      expect([ended.nodes[0].state, savedWork(trial, 'a')]).toEqual(['cut', 'a']);
    },
  },
  {
    id: 'to-cancel',
    name: 'in a call, and then cancelled',
    graph: { nodes: { a: {}, b: { depends_on: ['a'] } } },
    script: { b: [{ usual: true, waitFor: NEVER }] },
    leftAt: 'running, a done, b active implement',
    async resume(trial) {
      await send(trial, 'cancel');
      expect(isAlive(trial.calls('b')[0].pid)).toBe(false);
    },
    jobs: { before: ['a'], during: ['b'] },
    endsAs: 'cancelled',
    commits: [usualCommit('a')],
    verify: (trial) => expect(savedWork(trial, 'b')).toBe('b'),
  },
];
