// Each of the oracle's rules can fail: one change to the evidence of a correct run must break just that rule.
import { readFileSync } from 'node:fs';
import { judge, RULES } from '../../chaos/oracle.cjs';

const agent = (pid: number, role: string, step: string, ...events: string[]) =>
  events.map((event) => ({ pid, event, node: 'a', role, step }));

/** One node. Its first agent is killed, its second finishes, and two reviews overlap. */
function correctRun(): any {
  const files = { 'a.txt': 'written by 1\nwritten by 2\nlevel 0\n' };
  return {
    nodes: ['a'],
    status: {
      state: 'done',
      gates: [],
      nodes: [{ id: 'a', state: 'done', commit: 'c1' }],
      decisions: [
        { id: 's1', action: 'approve', gate: 'a/1' },
        { id: 'late', action: 'cut', gate: 'a/1', ignored: 'That gate is closed.' },
      ],
    },
    ledger: [
      ...agent(1, 'implement', 'NEED-0', 'start', 'wrote'),
      { event: 'fault', kind: 'agent', killed: [1] },
      ...agent(2, 'implement', 'NEED-0', 'start', 'wrote', 'tick', 'end'),
      ...agent(3, 'spec', 'sum', 'start'),
      ...agent(4, 'quality', 'sum', 'start', 'end'),
      ...agent(3, 'spec', 'sum', 'end'),
      { event: 'passed', check: 'a', checksum: 'x' },
      { event: 'passed', check: 'tree', checksum: 'x' },
      { event: 'fault', kind: 'late signal', invalidSignal: 'late' },
      { event: 'command', args: ['watch'], code: 1, stderr: 'The server does not answer.' },
    ],
    commits: [{ commit: 'c1', nodes: ['a'], files, changed: ['a.txt'], checksum: 'x', failingChecks: [] }],
    savedWork: [{ ...files }],
    repository: { before: { '.git/index': 'i' }, after: { '.git/index': 'i' }, passesFsck: true },
    processesLeft: [],
    workspacesLeft: [],
  };
}

function cancel(run: any): void {
  run.ledger.push({ event: 'cancel' }, ...agent(5, 'implement', 'NEED-1', 'start'));
  Object.assign(run.status, { state: 'cancelled', nodes: [{ id: 'a', state: 'ready', commit: null }] });
  run.commits = [];
}

const STILL = { state: 'running', worker_up: true, gates: [], waits: [], stalls: [] };
const TELL = { event: 'fault', kind: 'tell', text: 'TOLD-1', accepted: true };
const FOLLOWUP = { event: 'fault', kind: 'followup', text: 'FOLLOW-1', accepted: true };
const TERMINATED = [{ event: 'fault', kind: 'terminate' }, { event: 'recovered' }];

const VIOLATIONS: Record<string, Record<string, (run: any) => unknown>> = {
  'the run ends as it should': {
    'it is stuck': (run) => (run.status.state = 'running'),
    'nobody cancelled it': (run) => (run.status.state = 'cancelled'),
    'a node is missing': (run) => run.nodes.push('b'),
  },
  'a run that stands still shows a gate or a reason': {
    'it looks normal': (run) => run.ledger.push({ event: 'still', status: STILL }),
  },
  'a run whose services are killed goes on with nobody watching': {
    'it waits for a command': (run) => run.ledger.push({ event: 'unwatched', wentOn: false, status: STILL }),
  },
  'a node never has two live agents': {
    'the first implementer lives on': (run) => run.ledger.splice(4, 0, ...agent(1, 'implement', 'NEED-0', 'tick')),
    'the implementer outlives the start of a review': (run) => run.ledger.splice(7, 0, ...run.ledger.splice(6, 1)),
  },
  'an agent that was left alive gets to finish': {
    'no fault killed it': (run) => (run.ledger[2].killed = [99]),
    'it was replaced before a cancel': (run) => (cancel(run), (run.ledger[2].killed = [])),
  },
  'no finished call is made again': {
    'an implementer is called again': (run) => run.ledger.push(...agent(5, 'implement', 'NEED-0', 'start', 'end')),
    'both calls came after a terminate': (run) => {
      run.ledger.unshift(...TERMINATED);
      run.ledger.push(...agent(5, 'spec', 'sum', 'start', 'end'));
    },
    'a review is repeated': (run) => run.ledger.push(...agent(5, 'spec', 'sum', 'start', 'end')),
  },
  'a follow-up that was accepted lands once': {
    'it is missing': (run) => run.ledger.push(FOLLOWUP),
    'it is there twice': (run) => {
      run.ledger.push(FOLLOWUP);
      Object.assign(run.commits[0].files, { 'followup-1.txt': 'FOLLOW-1\n', 'followup-2.txt': 'FOLLOW-1\n' });
    },
  },
  'a text that `tell` accepted reaches an agent': {
    'the node never got it': (run) => run.ledger.push({ ...TELL, node: 'a' }),
    'a node that started later lacks the note to all': (run) => run.ledger.unshift({ ...TELL, node: null }),
  },
  'an agent starts in a workspace that is set up': {
    'the setup was cut short': (run) => run.ledger.splice(4, 0, ...agent(2, 'implement', 'NEED-0', 'unprepared')),
  },
  'each done node has exactly one commit, and no other has any': {
    'it landed twice': (run) => run.commits.push({ ...run.commits[0], commit: 'c2' }),
    'the status names another': (run) => (run.status.nodes[0].commit = 'c0'),
    'it changes more than its file': (run) => run.commits[0].changed.push('.env'),
    'a commit belongs to no node': (run) => run.commits.push({ ...run.commits[0], commit: 'c2', nodes: [] }),
  },
  'checks pass on every commit': { 'one fails': (run) => run.commits[0].failingChecks.push('check.sh a 1') },
  'execgraph ran the checks on every commit': { 'they ran on another tree': (run) => (run.commits[0].checksum = 'y') },
  'no work is lost': {
    "a killed agent's edit did not land": (run) => (run.commits[0].files['a.txt'] = 'written by 2\n'),
    'a cancel saved nothing': (run) => (cancel(run), (run.savedWork = [])),
  },
  'a signal takes effect once at most, and a late or malformed one never': {
    'an invalid one did': (run) => (run.status.decisions[1] = { id: 'late', action: 'cut', gate: 'a/0' }),
    'a repeat did': (run) => run.status.decisions.push({ id: 's1', action: 'pause' }),
    'a gate was answered twice': (run) => run.status.decisions.push({ id: 's2', action: 'approve', gate: 'a/1' }),
  },
  "the user's repository is unchanged": {
    'its index changed': (run) => (run.repository.after['.git/index'] = 'j'),
    'a lock was left': (run) => (run.repository.after['.git/index.lock'] = ''),
    'it is corrupt': (run) => (run.repository.passesFsck = false),
  },
  'no process is left': { 'a daemon still runs': (run) => run.processesLeft.push({ pid: 7, command: 'sleep 600' }) },
  'no workspace is left': { 'a pool remains': (run) => run.workspacesLeft.push('runs/r1/workspaces/agents') },
  'no command crashes': {
    'one prints a stack trace': (run) => (run.ledger.at(-1).stderr = 'Error\n    at main (cli.js:1:2)'),
  },
};

test('a correct run has no violation, whether it is done or cancelled', () => {
  const cancelled = correctRun();
  cancel(cancelled);
  expect([judge(correctRun()), judge(cancelled)]).toEqual([[], []]);
});

test('a stall that is shown, and a call that is made again after a terminate, are no violations', () => {
  const run = correctRun();
  run.ledger.push({ event: 'still', status: { ...STILL, stalls: [{ kind: 'environment' }] } }, ...TERMINATED);
  run.ledger.push(...agent(5, 'spec', 'sum', 'start', 'end'));
  expect(judge(run)).toEqual([]);
});

test('a call that `tell` stops or has made again, and a text that it refused, are no violations', () => {
  const run = correctRun();
  const told = (entries, text) => entries.map((entry) => ({ ...entry, told: `${text} ` }));
  run.ledger.push(
    { ...TELL, node: 'a' },
    ...told(agent(5, 'implement', 'NEED-0', 'start'), 'TOLD-1'),
    ...told(agent(6, 'implement', 'NEED-0', 'start', 'end'), 'TOLD-1 TOLD-2'),
    { ...TELL, node: 'a', text: 'TOLD-3', accepted: false },
  );
  expect(judge(run)).toEqual([]);
});

describe.each(Object.keys(RULES))('%s', (rule) => {
  test.each(Object.entries(VIOLATIONS[rule]))('is violated if %s', (_, change) => {
    const run = correctRun();
    change(run);
    expect([...new Set(judge(run).map((violation) => violation.rule))]).toEqual([rule]);
  });
});

test('the oracle loads no code', () => {
  expect(readFileSync(require.resolve('../../chaos/oracle.cjs'), 'utf8')).not.toMatch(/\b(require|import)\s*[({'"]/);
});
