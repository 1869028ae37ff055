// Values that the views are drawn from, and one run that has a little of everything.
import picocolors from 'picocolors';
import { analyse } from '../../src/graph/analysis';
import { parseGraph } from '../../src/graph/load';
import { ACTIONS, commandsFor } from '../../src/policy/run/gates';

const START = Date.parse('2026-01-01T20:00:00Z');

/** So many minutes into the run. */
export const minute = (count) => START + count * 60_000;
export const at = (count) => new Date(minute(count)).toISOString();
export const spans = (...pairs) => pairs.map(([from, to]) => [at(from), to === undefined ? null : at(to)]);

export const terminal = (width = 80, height = 24, color = false) => ({
  width,
  height,
  colors: picocolors.createColors(color),
});

/** Markup, Markdown, a colour, a window title, a carriage return and a mark that reverses text. */
export const HOSTILE = '<img src=x onerror=a()></svg> [l](http://x) **b** `c` | \x1b[31m \x1b]0;t\x07 \r \u202e \n# h';

export const cost = (usd, tokens, calls = 1, partial = false) => ({ usd, tokens, calls, partial });

export const node = (id, state = 'planned', more = {}): any => ({
  id,
  state,
  outcome: state === 'done' ? 'done' : null,
  commit: null,
  phase: 1,
  step: null,
  work: null,
  cost: cost(null, null, 0),
  spans: [],
  ...more,
});

export function gate(id, kind, question = 'It is ready to start.', commit: string | null = null): any {
  const asked: any = { id, node: id.startsWith('run/') ? null : id.replace(/\/\d+$/, ''), kind, question, commit };
  return { ...asked, actions: ACTIONS[kind], commands: commandsFor(asked, 'shop-1'), opened_at: at(9) };
}

export const receipt = (action, more = {}): any => ({ id: null, by: 'test@host', at: at(10), action, ...more });

export const status = (more = {}): any => ({
  run: 'shop-1',
  project: 'shop',
  state: 'running',
  reason: null,
  step: null,
  strategy: 'HYBRID',
  plan: '0'.repeat(32),
  branch: 'execgraph/shop-1',
  base: 'b'.repeat(40),
  tip: 'c'.repeat(40),
  workflow_id: 'shop-1',
  ui: null,
  started_at: at(0),
  updated_at: at(12),
  ended_at: null,
  cost: cost(null, null, 0),
  budget: {},
  waits: [],
  nodes: [],
  gates: [],
  excused_checks: [],
  decisions: [],
  ...more,
});

export const call = (role, from, to, more = {}) => ({
  role,
  agent: 'claude',
  tier: 'standard',
  ending: 'finished',
  startedAt: minute(from),
  endedAt: minute(to),
  usd: 0.5,
  tokens: 40_000,
  ...more,
});

export const account = (more = {}): any => ({
  summary: '',
  concerns: [],
  assumptions: [],
  answers: [],
  calls: [],
  rounds: 0,
  delegationFailed: false,
  checks: ['npm test'],
  flakes: [],
  reviews: [],
  findings: [],
  extraFiles: [],
  testChanges: [],
  notes: [],
  ...more,
});

/** `nodes` are as in a graph's file; each gets a goal, a folder of its own and no checks unless it says otherwise. */
export function plan(nodes, policy = {}, options = {}, project = {}): any {
  const filled = Object.entries<object>(nodes).map(([id, keys], place) => [
    id,
    { goal_condition: `${id} works.`, files: [`part${place}/**`], verification: { required_checks: [] }, ...keys },
  ]);
  const written = {
    version: 1,
    project: { id: 'shop', ...project },
    execution_policy: { parallel_execution: 'allowed', require_human_activation: false, ...policy },
    nodes: Object.fromEntries(filled),
  };
  const parsed = parseGraph(JSON.stringify(written), 'graph.json');
  if (parsed.kind === 'invalid') throw new Error(JSON.stringify(parsed.problems));
  const { graph } = parsed;
  return { format: 1, run: 'shop-1', graph, analysis: analyse(graph, options), options };
}

export const shop = () => ({
  plan: plan(
    {
      schema: {
        title: 'Orders table',
        verification: { required_checks: [{ manual: 'Migrate staging.', when: 'end' }] },
      },
      survey: {
        title: 'How payments work today',
        access: 'read',
        files: undefined,
        questions: ['Who charges?', 'Refunds?'],
      },
      api: { title: 'POST /orders', depends_on: ['schema', 'survey'] },
      cart: { title: 'The cart page', depends_on: ['schema'] },
      emails: { title: 'Confirmation emails', depends_on: ['schema'] },
      coupons: { depends_on: ['schema'] },
      checkout: { title: 'Checkout, end to end', depends_on: ['api', 'cart', 'emails'] },
    },
    {},
    {},
    { outcome: 'Customers can check out.' },
  ),
  status: status({
    cost: cost(3, 310_000, 7, true),
    budget: { usd: 40 },
    nodes: [
      node('schema', 'done', { commit: 'a1b2c3d4'.repeat(5), spans: spans([0, 4]), cost: cost(1, 80_000, 2) }),
      node('survey', 'done', { spans: spans([0, 2.5]), cost: cost(null, 70_000) }),
      node('api', 'blocked', { spans: spans([4, 9]), cost: cost(0.5, 40_000) }),
      node('cart', 'done', { commit: 'c'.repeat(40), spans: spans([4, 7], [8, 11]), cost: cost(1.5, 120_000, 3) }),
      node('emails', 'active', { step: 'implement', spans: spans([4]) }),
      node('coupons', 'cut'),
      node('checkout', 'planned', { phase: 2 }),
    ],
    gates: [gate('api/1', 'question', 'Should an order of a guest be stored, or must they sign in first?')],
    decisions: [
      receipt('cut', { nodes: ['coupons'], text: 'Not this release.' }),
      receipt('approve', { gate: 'cart/1', kind: 'scope', nodes: ['cart'], commit: 'd'.repeat(40) }),
    ],
  }),
  accounts: new Map([
    [
      'schema',
      account({
        summary: 'Added the orders table.',
        assumptions: ['Amounts are in cents.'],
        reviews: ['spec'],
        flakes: ['npm test'],
        calls: [call('implement', 0.1, 2.5), call('review', 2.6, 3.5, { review: 'spec' })],
      }),
    ],
    [
      'survey',
      account({
        checks: [],
        answers: [
          { question: 'Who charges?', answer: 'The billing job.', evidence: { file: 'src/billing.ts', line: 12 } },
          { question: 'Refunds?', answer: null },
        ],
        calls: [call('implement', 0.1, 2.4, { agent: 'codex', usd: null, tokens: 70_000 })],
      }),
    ],
    ['api', account({ checks: [], calls: [call('implement', 4.1, 8.9)] })],
    [
      'cart',
      account({
        summary: 'The cart lists its items.',
        checks: [],
        rounds: 1,
        delegationFailed: true,
        concerns: ['Large carts are slow.'],
        extraFiles: ['src/routes.ts'],
        testChanges: [{ kind: 'test_skipped', file: 'test/cart.test.ts' }],
        findings: [
          {
            severity: 'blocking',
            claim: 'Totals ignore tax.',
            file: 'src/cart.ts',
            line: 3,
            basis: 'verified',
            by: ['spec'],
            fate: 'fixed',
          },
        ],
        calls: [call('implement', 4.1, 6), call('review', 6, 6.9, { review: 'spec' }), call('implement', 8, 10)],
      }),
    ],
  ]),
});
