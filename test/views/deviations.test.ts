import { deviationsOf } from '../../src/policy/deviations';
import { account, at, node, receipt, spans } from './fixtures';

const worked = (id) => node(id, 'done', { spans: spans([0, 1]) });

function deviations({ decisions = [], nodes = [worked('a'), worked('b/c')], first = 'planned' }: any) {
  const planned: any = [
    { id: 'a', state: first, dependsOn: [] },
    { id: 'b/c', state: 'planned', dependsOn: ['a'] },
  ];
  const findings = [
    { claim: 'Too slow.', fate: 'overruled_by_person' },
    { claim: 'Wrong.', fate: 'fixed' },
  ];
  return deviationsOf({
    planned,
    nodes,
    decisions,
    accounts: new Map([['a', account({ extraFiles: ['x.ts'], findings })]]),
  });
}

const atGate = (action, kind, gate = 'a/1', more = {}) => ({ decisions: [receipt(action, { gate, kind, ...more })] });

test.each<[string, object, [string, string | null, string][]]>([
  ['a run as planned', {}, []],
  ['widened scope', atGate('approve', 'scope'), [['widened_scope', 'a', 'x.ts']]],
  ['a node with a slash in its id', atGate('approve', 'scope', 'b/c/2'), [['widened_scope', 'b/c', 'approved.']]],
  ['an overruled finding', atGate('approve', 'dispute'), [['overruled_finding', 'a', 'overruled: Too slow.']]],
  ['an overruled conflict', atGate('retry', 'planning'), [['overruled_plan_conflict', 'a', 'conflict']]],
  ['a red base', atGate('approve', 'base', 'run/1'), [['red_base', null, 'base']]],
  ['a raised budget', atGate('approve', 'budget', 'run/1'), [['raised_budget', null, 'budget']]],
  ['an overruled ending', atGate('approve', 'final', 'run/1'), [['overruled_final', null, 'final']]],
  ['a replan', { decisions: [receipt('replan')] }, [['replanned', null, 'replan']]],
  ['a rejection', atGate('reject', 'scope'), []],
  ['a plain retry', atGate('retry', 'blocked'), []],
  ['a manual check', atGate('approve', 'manual'), []],
  ['a decision that had no effect', atGate('approve', 'scope', 'a/1', { ignored: 'Not open.' }), []],
  ['a cut', { nodes: [node('a', 'cut'), node('b/c', 'blocked')] }, [['cut', 'a', 'cut']]],
  ['a cut that the graph made', { nodes: [node('a', 'cut'), node('b/c')], first: 'cut' }, []],
  [
    'a cut whose dependent went on',
    { nodes: [node('a', 'cut'), worked('b/c')] },
    [
      ['cut', 'a', 'cut'],
      ['dropped_dependency', 'b/c', 'depends on: a'],
    ],
  ],
])('%s', (_, run, expected) => {
  expect(deviations(run)).toMatchObject(
    expected.map(([kind, node, words]) => ({ kind, node, description: expect.stringContaining(words) })),
  );
});

test("come in the graph's order, with who decided, when and why", () => {
  const decisions = [
    receipt('replan'),
    receipt('cut', { nodes: ['b/c'], text: 'Later.', at: at(3) }),
    receipt('approve', { gate: 'a/1', kind: 'scope' }),
  ];
  expect(deviations({ decisions, nodes: [worked('a'), node('b/c', 'cut')] })).toMatchObject([
    { node: 'a' },
    { node: 'b/c', by: 'test@host', at: at(3), text: 'Later.' },
    { node: null },
  ]);
});
