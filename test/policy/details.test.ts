// What Temporal's UI shows of a run. test/workflows/visibility.test.ts has what needs a server.
import fc from 'fast-check';
import { NO_SPEND } from '../../src/policy/cost';
import { runDetails, waitLabel } from '../../src/policy/run/details';
import { commandsFor, openGate } from '../../src/policy/run/gates';
import { isProgress, mirrorOf } from '../../src/policy/run/internal-signals';
import { placeholderRefusal, readSignal } from '../../src/policy/run/signals';
import { withAccount } from '../../src/policy/work/work';
import { fitToPane, PANE_WIDTH } from '../../src/text/temporal-ui';
import { apply, finished, outlineFor, send, stateOf } from './support';

const idsOf = (count: number, prefix = 'n') => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const graphOf = (ids: string[], require_human_activation = false) => ({
  execution_policy: { require_human_activation },
  nodes: Object.fromEntries(ids.map((id) => [id, {}])),
});
const gated = (state, node: string, kind = 'question', question = 'Which database?') =>
  openGate(state, { node, kind: kind as any, question, commit: null });
const landed = (state, node: string, rounds = 0) =>
  apply(
    state,
    { kind: 'started', node },
    { kind: 'landed', node, tip: node, work: withAccount(finished(), { rounds }) },
  );
const headings = (state) => runDetails(state).match(/(?<=^### ).*/gm);
const offered = (state) => (runDetails(state).match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));
const unwrapped = (state) => runDetails(state).replaceAll('\n', '');

describe('59 nodes await activation, one is blocked, and the last asks a question', () => {
  const ready = send(stateOf(graphOf([...idsOf(59), 'stuck', 'asks'], true)), 'activate', { nodes: ['stuck', 'asks'] });
  const state = gated(gated(ready, 'stuck', 'blocked'), 'asks');

  test('the question comes first, and the activations are one entry', () => {
    expect(headings(state)).toEqual(['`asks/2` question gate', '`stuck/2` blocked gate', '59 nodes await activation']);
    expect(waitLabel(state)).toBe('Needs a person (question gate asks/2): open the User Metadata tab');
  });

  test('each links to its page while one is served', () => {
    const served = apply(state, { kind: 'served', port: 7420 });
    const page = `http://127.0.0.1:7420/#/runs/${state.outline.run}`;
    expect(runDetails(served).match(/http:[^>]*/g)).toEqual([`${page}/asks`, `${page}/stuck`, page]);
    expect(runDetails(apply(served, { kind: 'served' }))).not.toContain('http:');
  });

  test('each JSON that the entry offers does what it says', () => {
    const [all, one, cut] = offered(ready);
    expect(all).toEqual({ all: true });
    const after = [send(ready, 'activate', all), send(ready, 'activate', one), send(ready, 'decide', cut)];
    expect(after.map(({ gates }) => gates.length)).toEqual([0, 58, 58]);
  });

  test('the activations are shown however many other gates are open', () => {
    const crowded = idsOf(25).reduce((now, id) => gated(now, id, 'blocked'), ready);
    expect(headings(crowded).slice(20)).toEqual(['59 nodes await activation']);
    expect(runDetails(crowded)).toContain('5 more open gates');
  });

  test("the timeline's label outlasts each activation", () =>
    expect(waitLabel(send(ready, 'activate', { nodes: ['n0'] }))).toBe(waitLabel(ready)));
});

test("the timeline's label is there only while a person is needed, and keeps its pointer", () => {
  const id = 'a'.repeat(100);
  const state = stateOf(graphOf([id]));
  const paused = send(state, 'pause');
  const ended = apply(paused, { kind: 'ended', stage: 'cancelled', reason: '' });
  expect([state, paused, ended, gated(state, id)].map(waitLabel)).toEqual([
    undefined,
    expect.stringContaining('(paused)'),
    undefined,
    expect.stringMatching(/User Metadata tab$/),
  ]);
});

describe("a gate's long text", () => {
  const passing = (count: number) => idsOf(count, 'ok - test ').join('\n');
  const atGate = (question: string) => gated(stateOf(graphOf(['a'])), 'a', 'blocked', question);

  test('is whole at 10,000 characters', () => {
    const question = `${'Some background. '.repeat(590)}Which database?`;
    expect(unwrapped(atGate(question))).toContain(question);
    expect(runDetails(atGate(question))).not.toContain('left out');
  });

  test.each(['not ok 7 - rounds tax', 'FAILED test_tax.py', 'TypeError: x is null', '  ✕ rounds tax'])(
    'keeps its start, its end and the line "%s" when it is abridged',
    (line) => {
      const details = runDetails(atGate(`It ran:\n${passing(2000)}\n${line}\n${passing(2000)}\nWhich database?`));
      for (const part of ['It ran:', line, 'Which database?', 'Parts are left out']) expect(details).toContain(part);
    },
  );

  test('takes no more than its bytes, whatever its characters', () => {
    const piece = fc.constantFrom('a', ' ', '\n', '"', '\x1b', '語', '😀', 'error ');
    const text = fc.array(fc.tuple(piece, fc.nat(800))).map((runs) => runs.map(([one, n]) => one.repeat(n)).join(''));
    fc.assert(
      fc.property(text, fc.integer({ min: 300, max: 3000 }), (whole, bytes) => {
        expect(Buffer.byteLength(JSON.stringify(fitToPane(whole, bytes).text))).toBeLessThanOrEqual(bytes);
      }),
      { seed: 1 },
    );
  });

  test('at many gates of a large, changed plan leaves the details small enough for the UI to read', () => {
    const ids = idsOf(150, 'a-long-id-'.repeat(6));
    const asked = send(stateOf(graphOf(ids)), 'replan', { plan: 'new' });
    const replanned = apply(asked, { kind: 'replanned', outline: outlineFor(graphOf(ids)) });
    const state = ids.reduce((now, id) => gated(now, id, 'manual', '語'.repeat(20_000)), replanned);
    expect(Buffer.byteLength(JSON.stringify(runDetails(state)))).toBeLessThan(60 * 1024);
  });
});

describe('a placeholder', () => {
  const state = gated(stateOf(graphOf(['a'])), 'a');
  const refusalOf = (name: string, payload: object) => placeholderRefusal(readSignal(name, payload));
  const inCommand = (kind: any) => /'(.*)'/.exec(commandsFor({ ...state.gates[0], kind }, 'r').join('\n'))[1];

  test.each([
    ['decide', offered(state)[0]],
    ['decide', { gate: 'a/1', action: 'answer', text: inCommand('question') }],
    ['decide', { gate: 'a/1', action: 'reject', text: inCommand('manual') }],
    ['tell', { node: 'a', text: ' … ' }],
    ['followup', { text: '...' }],
  ])('is refused in %s %j, with a receipt for its sender', (name, payload) => {
    const signal = refusalOf(name, { ...payload, id: 'mine' });
    const after = apply(state, { kind: 'signal', number: 1, signal });
    expect([after.gates, after.receipts[0].id]).toEqual([state.gates, 'mine']);
    expect(unwrapped(after)).toMatch(/had no effect.*still the placeholder/);
  });

  test.each(['Well… SQLite', '?', undefined])('is not seen in %j', (text) =>
    expect(refusalOf('decide', { gate: 'a/1', action: 'retry', text })).toBeUndefined(),
  );
});

describe('fix rounds', () => {
  const state = stateOf(graphOf(['a', 'b']));

  test("are counted in the table, also in a phase's copy of the state", () => {
    const copy = { ...mirrorOf(landed(landed(state, 'a', 2), 'b')), outline: state.outline };
    expect(runDetails(copy)).toContain(
      ['PHASE  NODE  STATE  FIXES  STEP', '1      a     done   2      a', '1      b     done          b'].join('\n'),
    );
    expect(runDetails(landed(state, 'a'))).not.toContain('FIXES');
  });

  test('are counted while the node still works', () => {
    const progress = { kind: 'progressed', node: 'a', execution: 1, step: 'verify', spend: NO_SPEND, fixRounds: 1 };
    expect(runDetails(apply(state, { kind: 'started', node: 'a' }, progress))).toMatch(/a +active +1 +verify/);
    expect([1, undefined, 'x'].map((fixRounds) => isProgress({ ...progress, fixRounds }))).toEqual([true, true, false]);
  });

  test('keep a done node in the table of a large graph', () => {
    const large = idsOf(101).reduce((now, id) => landed(now, id, id === 'n7' ? 1 : 0), stateOf(graphOf(idsOf(102))));
    expect(runDetails(large).match(/(?<=^1 +)n\d+/gm)).toEqual(['n7', 'n101']);
  });

  test('do not push the table past the pane', () => {
    const [a, b] = idsOf(2, 'x'.repeat(40));
    const wide = gated(landed(stateOf(graphOf([a, b])), a, 1), b, 'dependency');
    expect(/^1 .*dependency gate$/m.exec(runDetails(wide))[0].length).toBeLessThanOrEqual(PANE_WIDTH);
  });
});

describe('the present state', () => {
  const state = stateOf(graphOf(['a', 'b']));

  test('has the plan in force after a replan', () => {
    const outline = outlineFor({ nodes: { a: {}, c: { depends_on: ['a'] } } });
    const details = runDetails(apply(send(state, 'replan', { plan: 'new' }), { kind: 'replanned', outline }));
    expect(details).toContain('The plan has changed');
    expect(details).toContain('Strategy: SEQUENTIAL\nPhase 1\n- a\n- c, after a\n');
    expect(runDetails(state)).not.toMatch(/\bplan\b/);
  });

  test('does not count a cut node as one left to do', () => {
    const cut = send(landed(state, 'a'), 'decide', { node: 'b', action: 'cut' });
    expect(runDetails(cut)).toContain('1 of 1 node done, 1 cut,');
  });
});
