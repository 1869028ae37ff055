// The prompts are product: a change to one shows up here, to be read before it is accepted.
import { unitsOf } from '../../src/graph/units';
import { followUpPrompt, implementPrompt } from '../../src/policy/prompts/implement';
import { fenced } from '../../src/policy/prompts/parts';
import { arbitrationPrompt, reviewPrompt } from '../../src/policy/prompts/review';
import { recover } from '../../src/policy/work/attempts';
import { arbitrationInput, implementInput, reviewInput } from '../../src/policy/work/inputs';
import { newWork, withAccount } from '../../src/policy/work/work';
import { call, failure, finding, finished, graphOf, saved, taskFor } from './support';

const graph = graphOf({
  project: { id: 'shop', outcome: 'Customers can check out.', protect: ['jest.config.js'], source: 'specs/tasks.md' },
  execution_policy: { reviews: ['spec', 'quality', { name: 'security', focus: 'Injection and access control.' }] },
  verification: { required_checks: ['npm test'] },
  nodes: {
    schema: { files: ['db/**'], resources: ['test-db'] },
    api: {
      depends_on: ['schema'],
      source: 'specs/tasks.md:12',
      goal_condition: 'POST /orders stores an order.',
      files: ['src/api/**'],
      acceptance: ['An empty cart is refused with 422.'],
      return_to_planning_if: ['Payment needs a new outside service.'],
      verification: { required_checks: ['npm run test:api'] },
    },
    survey: { access: 'read', questions: ['Where are prices rounded?', 'What calls that?'] },
    page: { depends_on: ['api'], goal_condition: 'The cart page sends the order.', files: ['web/**'] },
  },
});
const [schema, api, survey] = unitsOf(graph);
const free = { kind: 'call' as const, agent: 'claude', agents: ['claude'], isShare: false };

const planCopy = { folder: '/state/plan', documents: [{ path: 'specs/tasks.md', copy: 'specs/tasks.md' }] };
const dependencies = [
  {
    members: schema.members,
    cut: false,
    account: withAccount(newWork(), {
      summary: 'Added the table orders.',
      concerns: ['It has no index.'],
      assumptions: ['Prices are in cents.'],
      commit: '1234567890abcdef',
      files: ['db/orders.sql'],
    }).account,
  },
];
const related = { dependencies, finished: new Set(['schema']) };

const promptContext = (callReason, work = {}, more = {}) => ({
  ...{ graph, planCopy, unit: api, unattended: false, conflicts: [], ...related },
  input: implementInput(taskFor(), { ...newWork(), ...work }, callReason, free),
  ...more,
});

const problems = [
  { kind: 'check', failure: failure('npm test') },
  { kind: 'finding', finding: finding(), disputable: true },
];
const died = (retries: number) => ({
  saved: saved(),
  attempts: { retries, losses: 0, cause: 'The implementer died.' },
  history: ['The implementer died.'],
});

test.each([
  ['the context packet', implementPrompt(promptContext({ kind: 'start' }))],
  [
    'a read node, unattended',
    implementPrompt(promptContext({ kind: 'start' }, {}, { unit: survey, unattended: true, dependencies: [] })),
  ],
  ['a fix round', followUpPrompt(promptContext({ kind: 'fix', problems }, { finished: true }))],
  [
    'a conflict',
    followUpPrompt(
      promptContext(
        { kind: 'fix', problems: [{ kind: 'conflict', files: ['a'] }] },
        {},
        { move: { tasks: ['schema'], commits: ['abcdef1234567890'] }, conflicts: ['a'] },
      ),
    ),
  ],
  [
    'putting back',
    followUpPrompt(promptContext({ kind: 'put_back', stray: ['README.md'], forbidden: ['jest.config.js'] })),
  ],
  [
    'taking out hazards',
    followUpPrompt(
      promptContext({
        kind: 'put_back',
        stray: [],
        forbidden: [],
        hazards: {
          listed: [
            { kind: 'credential', file: 'src/config.ts', line: 3, what: 'GitHub Token' },
            { kind: 'conflict_markers', file: 'a.txt', line: 1 },
            { kind: 'large_file', file: 'model.bin', bytes: 120_000_000 },
            { kind: 'dependencies', file: 'node_modules/', files: 3000 },
            { kind: 'unsearched', file: 'data/9.csv', files: 2 },
          ],
          count: 7,
        },
      }),
    ),
  ],
  ['an answer', followUpPrompt(promptContext({ kind: 'answer', question: 'Which database?', answer: 'PostgreSQL.' }))],
  [
    'work from an earlier run',
    implementPrompt(
      promptContext(
        { kind: 'inherited', findings: [finding()] },
        withAccount({ ...newWork(), saved: saved() }, { summary: 'Added the route.' }),
      ),
    ).replace(/[^]*(?=## The last report)/, ''),
  ],
  ['the narrower retry', followUpPrompt(promptContext({ kind: 'start' }, died(1)))],
  [
    'the last attempt',
    implementPrompt(promptContext({ kind: 'start' }, died(2))).replace(/[^]*(?=## What to do now)/, ''),
  ],
])('%s', (_, prompt) => expect(prompt).toMatchSnapshot());

const subject = {
  planCopy,
  graph,
  work: { kind: 'unit', members: api.members, ...related },
  files: ['a.txt'],
  toolSettings: [{ file: '.husky/pre-commit', what: 'a git hook' }],
  diff: { text: '+one\n', truncated: false },
};
const work = withAccount(finished({ saved: saved({ testChanges: [{ kind: 'test_removed', file: 'a.test.ts' }] }) }), {
  summary: 'Added the route.',
  concerns: ['No index.'],
  assumptions: ['A cart has one currency.'],
  guidance: [{ kind: 'answer', question: 'Which status?', text: '201.' }],
});
const input = (name: string, kind = name, of = work) => reviewInput(of, { name, kind, agent: 'claude' } as any, free);
const state = (change) => ({
  ...work,
  reviews: [{ name: 'spec', attempts: { retries: 0, losses: 0 }, unevidenced: [], ...change }],
});

test.each([
  ['the spec review', reviewPrompt(subject, input('spec'))],
  [
    'a review of a fix',
    reviewPrompt(
      subject,
      input('spec', 'spec', state({ verdict: { base: 'base', commit: 'c0', tree: 't0', findings: [] } })),
    ),
  ],
  [
    'a narrower review',
    reviewPrompt(
      subject,
      input(
        'spec',
        'spec',
        state({
          attempts: { retries: 1, losses: 0, cause: 'It fell short.' },
          unevidenced: [finding({ basis: 'assumed' })],
        }),
      ),
    ),
  ],
  [
    'the review at the end',
    reviewPrompt(
      {
        ...subject,
        work: {
          kind: 'whole',
          tasks: [
            ...dependencies,
            { members: api.members, cut: false, account: work.account },
            { members: survey.members, cut: true },
          ],
        },
        diff: { text: '+one\n', truncated: true },
      },
      input('whole-change', 'combined', finished()),
    ),
  ],
  [
    'the arbiter',
    arbitrationPrompt(
      subject,
      arbitrationInput(
        work,
        [{ finding: finding(), reason: 'It is right.', evidence: { file: 'a.txt', line: 2 } }],
        free,
      ),
    ),
  ],
])('%s', (_, prompt) => expect(prompt).toMatchSnapshot());

test.each([['quality'], ['combined'], ['self'], ['security', 'specialist']])(
  'the charge of the %s review',
  (...[name, kind]) =>
    expect(
      reviewPrompt(subject, input(name, kind), name === 'self').replace(/[^]*(?=# Your review)/, ''),
    ).toMatchSnapshot(),
);

test('a diff cannot end its own fence', () => expect(fenced('+````\n')).toBe('`````\n+````\n`````'));

test.each([implementPrompt, followUpPrompt])(
  '%p says how to see earlier work, and how to report a dispute',
  (prompt) => {
    const text = prompt(promptContext({ kind: 'fix', problems }, {}, { base: 'abcdef1234567890' }));
    expect(text).toMatch(/Report DONE with a dispute[^]*`git diff abcdef123456`/);
    expect(prompt(promptContext({ kind: 'start' }))).not.toContain('git diff');
  },
);

test.each([
  ['timed_out', true],
  ['invalid_report', true],
  ['limit', false],
  ['outage', false],
  ['no_credit', false],
  ['over_budget', false],
  ['lost', false],
])('after a review that ended as %s, the next is told to hurry: %s', (kind, hurries) => {
  const called = { call: call(), assignment: { ...free, agents: ['claude', 'codex'] } };
  for (const retries of [0, 1]) {
    const { attempts } = recover({ retries, losses: 0 }, { kind, detail: '' } as any, 'It', called);
    const prompt = reviewPrompt(subject, input('spec', 'spec', state({ attempts })));
    expect(prompt.includes('Keep to these files')).toBe(hurries);
  }
});
