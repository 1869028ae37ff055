import MarkdownIt from 'markdown-it';
import { htmlReport } from '../../src/views/report/html';
import { markdownReport } from '../../src/views/report/markdown';
import { reportOf } from '../../src/views/report/model';
import { account, at, call, gate, HOSTILE, minute, node, plan, receipt, shop, spans, status } from './fixtures';

const reportOn = (run) => reportOf([run], minute(12));
const tagsOf = (html) => [...html.matchAll(/<(\w+)/g)].map(([, name]) => name);

test('puts what needs a person first, then cautions, then evidence', () => {
  expect(markdownReport(reportOn(shop()))).toMatchSnapshot();
});

test('a clean run has no empty sections', () => {
  const text = markdownReport(
    reportOn({
      plan: plan({ a: {}, old: { state: 'done' } }),
      status: status({
        state: 'done',
        ended_at: at(2),
        nodes: [node('a', 'done', { spans: spans([0, 1]) }), node('old', 'done')],
      }),
      accounts: new Map([['a', account()]]),
    }),
  );
  expect(text.match(/^## .*/gm)).toEqual(['## Needs a person', '## Nodes', '## Audit', '## Cost']);
  expect(text).toContain('## Needs a person\n\nNothing.');
  expect(text).toContain('| old | done before this run |');
});

test('the page has the graph and the timeline, and refers to nothing outside it', () => {
  const html = htmlReport(reportOn(shop()));
  // The graph is drawn for a wide page and for a narrow one.
  expect(html.match(/class="node /g)).toHaveLength(2 * 7);
  expect(html.match(/<rect class="span"/g)).toHaveLength(6);
  expect(html).not.toMatch(/<script|<link|src=|href="[^#]|NaN|undefined/);
});

function runSaying(text) {
  const citation = { file: text, line: 1, command: text, output: text };
  const said = account({
    ...Object.fromEntries(
      ['concerns', 'assumptions', 'checks', 'flakes', 'reviews', 'extraFiles', 'notes'].map((key) => [key, [text]]),
    ),
    summary: text,
    answers: [{ question: text, answer: text, evidence: citation }],
    findings: [{ claim: text, by: [text], basis: 'verified', fate: 'open', ...citation }],
    testChanges: [{ kind: 'test_removed', file: text }],
    calls: [call('review', 0, 1, { review: text })],
  });
  const planned = plan(
    { a: { title: text, verification: { required_checks: [{ manual: text, when: 'end' }] } } },
    {},
    {},
    { outcome: text },
  );
  planned.graph.nodes[0].id = text;
  return reportOn({
    plan: planned,
    accounts: new Map([text, 'run'].map((id) => [id, said])),
    status: status({
      reason: text,
      nodes: [node(text, 'done', { spans: spans([0, 1]) })],
      gates: [gate(`${text}/1`, 'question', text)],
      excused_checks: [text],
      decisions: [receipt('approve', { gate: `${text}/1`, kind: 'scope', by: text, text })],
    }),
  });
}

test.each([HOSTILE, '```\n# h\n```', '- a\n1. b', '"><script>', '`', '[ ] x', 'a\\', '    code', 'constructor'])(
  '%j stays text wherever it is quoted',
  (text) => {
    const html = htmlReport(runSaying(text));
    const asPullRequest = (said) => tagsOf(new MarkdownIt({ html: true }).render(markdownReport(runSaying(said))));
    expect(asPullRequest(text)).toEqual(asPullRequest('plain'));
    // The page keeps a text's paragraphs and code.
    const markupOf = (page) => tagsOf(page).filter((name) => !['p', 'pre', 'code'].includes(name));
    expect(markupOf(html)).toEqual(markupOf(htmlReport(runSaying('plain'))));
    expect(html.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  },
);

test("a large run's Markdown fits a pull request and says what it left out; the page has it all", () => {
  const ids = Array.from({ length: 400 }, (_, count) => `n${count}`);
  const report = reportOn({
    plan: plan(Object.fromEntries(ids.map((id) => [id, {}]))),
    status: status({ nodes: ids.map((id, count) => node(id, 'done', { spans: spans([count, count + 1]) })) }),
    accounts: new Map(ids.map((id) => [id, account({ summary: `${'Words. '.repeat(60)}End of ${id}.` })])),
  });
  const text = markdownReport(report);
  expect(text.length).toBeLessThan(65_536);
  expect(text).toMatch(/… and \d+ more\.[^]*## Cost[^]*report --html/);
  expect(htmlReport(report)).toMatch(/This one is larger[^]*End of n399\./);
});

test('code that holds backticks is one piece of code on the page', () => {
  const run = shop();
  run.accounts.get('schema').summary = 'At `` say(`a`) ``, `b` and ``c``.';
  expect(htmlReport(reportOn(run))).toContain('At <code>say(`a`)</code>, <code>b</code> and <code>c</code>.');
});

test("a node's evidence says what happened to a test, and not only in which file", () => {
  const [, evidence] = htmlReport(reportOn(shop())).split('<dt>Changed tests</dt>');
  expect(evidence).toMatch(/^<dd>a test is skipped in <code>test\/cart\.test\.ts<\/code>/);
});
