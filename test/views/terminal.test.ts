import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { changeLines } from '../../src/views/changes';
import { syncDialog, dialogItems } from '../../src/views/dialog';
import { gatesText } from '../../src/views/gates';
import { frameOf } from '../../src/views/live';
import { statusText } from '../../src/views/status';
import { costCell, costText, dateText, elapsedText } from '../../src/views/words';
import { at, cost, gate, HOSTILE, minute, node, shop, spans, status, terminal } from './fixtures';

const now = minute(12);

function frameLines(view, screen = terminal()) {
  const { above, below } = frameOf(
    { now, dialog: syncDialog(undefined, dialogItems(view.status.gates)), ...view },
    screen,
  );
  return [...above, ...below];
}

test.each([
  [cost(null, null, 0), '', ''],
  [cost(null, null), 'unknown', 'cost unknown'],
  [cost(null, 1500), '2k tokens', 'cost unknown, 2k tokens'],
  [cost(null, 999, 2, true), '≥999 tokens', 'cost unknown, at least 999 tokens'],
  [cost(0.0021, null), '$0.0021', '$0.0021'],
  [cost(1.5, 999_999, 2, true), '≥$1.50', 'at least $1.50, 1.0M tokens'],
])('the cost %j is never shown as zero', (value, cell, text) => {
  expect([costCell(value), costText(value)]).toEqual([cell, text]);
});

test.each([
  [-5, '0s'],
  [59_600, '1m00s'],
  [3_599_000, '59m59s'],
  [90_060_000, '25h01m'],
])('%d ms are %s', (ms, text) => expect(elapsedText(ms)).toBe(text));

describe('the status', () => {
  test('reads at a glance', () => {
    expect(statusText(shop().status, { now, workerUp: false })).toMatchInlineSnapshot(`
     "shop-1  running  HYBRID  execgraph/shop-1  budget $40.00
     3/6 done  12m00s  at least $3.00, 310k tokens

     PHASE  NODE      STATE      STEP       TIME   COST
     1      schema    ✓ done     a1b2c3d    4m00s  $1.00
            survey    ✓ done                2m30s  70k tokens
            api       ! blocked  question   5m00s  $0.50
            cart      ✓ done     ccccccc    6m00s  $1.50
            emails    ● active   implement  8m00s
            coupons   - cut
     2      checkout  · planned

     No worker is up: this is the last recorded state. \`execgraph watch\` starts one.

     ? api has a question (question gate api/1)
       Should an order of a guest be stored, or must they sign in first?
         execgraph answer api/1 '<answer>' --run shop-1
         execgraph cut api/1 --run shop-1"
    `);
  });

  test('says until when an agent is held back', () => {
    const waits = [{ agent: 'claude', reason: 'Usage limit.', until: at(102) }];
    expect(statusText(status({ waits }), { now })).toContain(
      `claude is held back until ${dateText(minute(102))} (in 1h30m)`,
    );
  });

  const done = { state: 'done' };
  test.each<[string, object, object, string[], string[]]>([
    ['done', done, {}, ['execgraph report', 'git merge execgraph/shop-1', 'execgraph pr --run'], ['sync']],
    ['done on a moved base', done, { checkout: 'moved_on' }, ['execgraph sync --run shop-1'], []],
    ['merged', done, { checkout: 'has_commits' }, ['execgraph pr --run'], ['git merge']],
    ['done with a lagging branch', done, { branchLags: true }, ['lags', 'git merge ccccccc'], ['git merge exec']],
    ['done with no commit', { ...done, tip: 'b'.repeat(40) }, {}, ['No commit was needed'], ['git ']],
    [
      'cancelled',
      { state: 'cancelled' },
      { unlanded: ['a b'] },
      ["diff 'a b'", 'shop-1/work/', 'run --from shop-1'],
      [],
    ],
    ['failed', { state: 'failed', reason: 'No disk.' }, {}, ['No disk.', 'run --from shop-1'], ['Unlanded']],
    ['paused', { state: 'paused' }, {}, ['execgraph resume'], []],
  ])('says what comes next when the run is %s', (_, changes, options, said, unsaid) => {
    const text = statusText(status(changes), options);
    expect([said.filter((words) => !text.includes(words)), unsaid.filter((words) => text.includes(words))]).toEqual([
      [],
      [],
    ]);
  });

  test('tells of many activation gates as one', () => {
    const text = gatesText(Array.from({ length: 500 }, (_, count) => gate(`n${count}/1`, 'activation')));
    expect(text.split('\n')).toHaveLength(4);
    expect(text).toContain('execgraph activate --all --run shop-1');
  });
});

test('a pipe gets a line for each change, and none for what stands', () => {
  const before = shop().status;
  const after = shop().status;
  const untimed = (lines) => lines.map((line) => line.replace(/^[\d:]{8} /, ''));
  expect(changeLines(before, after, now)).toEqual([]);
  after.nodes[4] = node('emails', 'done', { commit: 'e'.repeat(40) });
  after.nodes[2] = node('api', 'active', { step: 'fix' });
  after.gates = [gate('run/1', 'budget', 'It is spent.')];
  expect(untimed(changeLines(before, after, now)).slice(0, 4)).toEqual([
    'api: fix',
    'emails: done eeeeeee (4/6)',
    '? The run has reached its budget (budget gate run/1)',
    '  It is spent.',
  ]);
  after.nodes[2] = node('api', 'blocked');
  after.gates = [gate('api/9', 'blocked', 'It died.')];
  expect(untimed(changeLines(before, after, now))[0]).toBe('api: blocked');
});

describe('the live view', () => {
  test('keeps what matters of 200 nodes on 24 lines, in order', () => {
    const stateOf = (count) =>
      count === 3 ? 'blocked' : count < 120 ? 'done' : count % 40 === 0 ? 'active' : 'planned';
    const nodes = Array.from({ length: 200 }, (_, count) => node(`n${count}`, stateOf(count)));
    const text = frameLines({ status: status({ nodes }), latest: new Map([['n160', '[runs] npm test']]) }).join('\n');
    expect(text).toMatch(/119\/200 done[^]*n3 +! blocked[^]*n120 +● active[^]*n160 +● active\n +└ \[runs\] npm test/);
    expect(text).toMatch(/… and 119 done, \d+ planned/);
  });

  test("shows a gate's question, diff and commands", () => {
    const diff =
      'diff --git a/x.ts b/x.ts\nnew file mode 100644\nindex 0..1\n--- /dev/null\n+++ b/x.ts\n@@ -0,0 +1 @@\n+added\n';
    const gates = [gate('api/1', 'scope', 'It wrote x.ts.', 'd'.repeat(40))];
    const text = frameLines({ status: status({ gates }), diff }).join('\n');
    expect(text).toMatch(
      /It wrote x\.ts\.\s+diff x\.ts \(new\)\s+@@.*\s+\+added[^]*execgraph approve api\/1[^]*reject +send it back/,
    );
  });

  test('never outgrows the screen', () => {
    const words = fc.oneof(
      fc.constantFrom(HOSTILE, '注文を保存する'.repeat(20), 'line\n\t'.repeat(60)),
      fc.string({ minLength: 1 }),
    );
    const kind = fc.constantFrom('activation', 'question', 'scope');
    const size = fc.tuple(fc.integer({ min: 40, max: 120 }), fc.integer({ min: 6, max: 50 }));
    const property = fc.property(words, kind, fc.nat(200), size, (text, kind, count, [width, height]) => {
      const nodes = Array.from({ length: count }, (_, n) =>
        node(n + text, n % 7 ? 'done' : 'active', { spans: spans([0]) }),
      );
      const gates = nodes.slice(0, 20).map(({ id }) => gate(`${id}/1`, kind, text));
      const byNode = new Map(nodes.map(({ id }) => [id, text]));
      const view = {
        status: status({ nodes, gates, reason: text }),
        titles: byNode,
        latest: byNode,
        diff: text,
        message: text,
      };
      const lines = frameLines(view, terminal(width, height, true));
      expect(lines.length).toBeLessThan(height);
      expect(lines.filter((line) => stringWidth(line) > width || line.includes('\n'))).toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});

test('control sequences show as text in every view, and colour changes no word', () => {
  const hostile = status({
    reason: HOSTILE,
    nodes: [node(HOSTILE, 'active'), node('b')],
    gates: [gate(`${HOSTILE}/1`, 'scope', HOSTILE), gate(`${HOSTILE}/2`, 'activation'), gate('b/1', 'activation')],
    waits: [{ agent: 'claude', reason: HOSTILE, until: at(20) }],
    excused_checks: [HOSTILE],
  });
  const byNode = new Map([[HOSTILE, HOSTILE]]);
  const view = {
    status: hostile,
    titles: byNode,
    latest: byNode,
    diff: HOSTILE,
    message: HOSTILE,
    latestOfRun: HOSTILE,
  };
  const views = (screen) => [
    statusText(hostile, { now, screen }),
    changeLines(undefined, hostile, now).join('\n'),
    frameLines(view, screen).join('\n'),
  ];
  const plain = views(terminal(500, 80));
  for (const text of plain) {
    expect(text).toContain('\\x1b[31m');
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect(views(terminal(500, 80, true)).map(stripVTControlCharacters)).toEqual(plain);
});
