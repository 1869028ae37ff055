// The rules behind the pages' pictures, diffs and addresses.
import fc from 'fast-check';
import { lanesOf, scaleOf } from '../../src/views/page/bars';
import { labelsOf } from '../../src/views/page/labels';
import { layOut } from '../../src/views/page/layout';
import { commentsByLine, filesOf, withComments } from '../../src/views/page/patch';
import { nodeLink, routeOf } from '../../src/policy/pages';
import { at, gate, minute, node, receipt, spans } from './fixtures';

const SEEDED = { seed: 19, numRuns: 200 };

test('in any graph every node has a box, no box meets another, and no line crosses one', () => {
  const frame = { box: { along: 30, across: 100 }, gap: { along: 20, across: 10 }, perLayer: 3 };
  fc.assert(
    fc.property(fc.array(fc.uniqueArray(fc.nat(30), { maxLength: 4 }), { maxLength: 30, size: 'max' }), (needs) => {
      const nodes = needs.map((some, index) => ({
        id: `n${index}`,
        depends_on: some.filter((one) => one < index).map((one) => `n${one}`),
      }));
      const { boxes, lines, along, across } = layOut(nodes.toReversed(), frame);
      const corners = [...boxes.values()];
      const covers = ([top, left], from, to) =>
        from[0] < top + 30 && to[0] > top && Math.min(from[1], to[1]) < left + 100 && Math.max(from[1], to[1]) > left;
      expect(boxes.size).toBe(nodes.length);
      expect(corners.filter(([top, left]) => left < 0 || left + 100 > across || top + 30 > along)).toEqual([]);
      expect(corners.filter((a) => corners.some((b) => a !== b && covers(a, b, [b[0] + 30, b[1] + 100])))).toEqual([]);
      expect(lines.filter(([from, to]) => corners.some((corner) => covers(corner, from, to)))).toEqual([]);

      // Lines that share a lane must neither lose a dependency nor suggest one.
      const entries = new Map([...boxes].map(([id, [top, left]]) => [`${top},${left + 50}`, id]));
      const reached = (point): string[] =>
        lines.filter(([from]) => `${from}` === `${point}`).flatMap(([, to]) => entries.get(`${to}`) ?? reached(to));
      for (const [id, [top, left]] of boxes)
        expect(reached([top + 30, left + 50]).sort()).toEqual(
          nodes
            .filter((one) => one.depends_on.includes(id))
            .map((one) => one.id)
            .sort(),
        );
    }),
    SEEDED,
  );
});

test.each([
  [
    ['api', 'a-rather-long-name-for-a-node'],
    ['a-rather-long-n…', 'api'],
  ],
  [
    ['the-checkout-service-step-1', 'the-checkout-service-step-2'],
    ['the…step-1', 'the…step-2'],
  ],
  [
    ['the-checkout-service-tax-and-much-more', 'the-checkout-service-vat-and-much-more'],
    ['the…tax-and-muc…', 'the…vat-and-muc…'],
  ],
])('%j are labelled %j', (ids, labels) => expect([...labelsOf(ids, 16).values()]).toEqual(labels));

test('no two labels are alike', () => {
  const id = fc
    .array(fc.constantFrom('a', 'b', '-', 'the-same-long-part', '日本'), { minLength: 1 })
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(
      fc.uniqueArray(id, { size: 'medium' }),
      (ids) => new Set(labelsOf(ids, 14).values()).size === ids.length,
    ),
    SEEDED,
  );
});

test('a night at a gate is drawn, and leaves most of the timeline to the work', () => {
  const [start, now] = [minute(0), minute(604)];
  const nodes = [
    node('a', 'active', { step: 'implement', spans: spans([0, 2], [602]), calls: [] }),
    node('b', 'blocked', { spans: spans([0, 1]), calls: [] }),
  ];
  const decisions = [receipt('answer', { gate: 'a/1', kind: 'question', at: at(602) })];
  const lanes = lanesOf({ nodes, gates: [gate('b/1', 'scope')], decisions, finalCalls: [], start, now });
  expect(lanes.map(({ bars }) => bars.filter(({ kind }) => kind !== 'span'))).toMatchObject([
    [
      { kind: 'gate', from: minute(2), to: minute(602) },
      { kind: 'implement', note: 'Implementing', from: minute(602), to: now },
    ],
    [{ kind: 'gate', from: minute(9), to: now }],
  ]);
  const { placeOf, timeAt } = scaleOf(lanes, start, now);
  expect(placeOf(minute(602)) - placeOf(minute(2))).toBeLessThan(15);
  for (const place of [0, 25, 50, 75, 100]) expect(placeOf(timeAt(place))).toBeCloseTo(place);
});

test.each(['verify', 'fix', 'arbitrate', 'land'])('at the step %s, no time is put down to that step alone', (step) => {
  const nodes = [node('a', 'active', { step, spans: spans([0]), calls: [] })];
  const [{ bars }] = lanesOf({ nodes, gates: [], decisions: [], finalCalls: [], start: minute(0), now: minute(9) });
  expect(bars.at(-1)).toEqual({ kind: 'active', note: 'Under way', from: minute(0), to: minute(9) });
});

test.each([
  ['-a\r\n+a\n', ['line endings changed to LF']],
  ['-a\n+a\r\n', ['line endings changed to CRLF']],
  ['-a\r\n+b\r\n', []],
])('the change %j has the remarks %j', (lines, remarks) =>
  expect(filesOf(`diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n${lines}`)[0].remarks).toEqual(remarks),
);

const PATCH = `diff --git a/old name.js b/new name.js
similarity index 90%
rename from old name.js
rename to new name.js
--- a/old name.js\t
+++ b/new name.js\t
@@ -7,3 +7,3 @@ function f() {
 same\r
--- a comment
+diff --git a/x b/x
 end
\\ No newline at end of file
diff --git "a/caf\\303\\251.png" "b/caf\\303\\251.png"
new file mode 100644
Binary files /dev/null and "b/caf\\303\\251.png" differ
diff --git a/run.sh b/run.sh
old mode 100644
new mode 100755
diff --git a/cut.txt b/cut.txt
--- a/cut.txt
+++ b/cut.txt
@@ -1,5 +1,9 @@
+only this
`;

test("a patch's files and lines are all kept, even where it is cut short", () => {
  const files = filesOf(PATCH);
  expect(files.map(({ name, remarks }) => [name, ...remarks])).toEqual([
    ['new name.js', 'moved from old name.js'],
    ['café.png', 'new', 'binary'],
    ['run.sh', 'mode 100644 to 100755'],
    ['cut.txt', 'lines not numbered'],
  ]);
  expect(
    files[0].lines.filter(({ number }) => number).map(({ kind, number, text }) => `${kind} ${number} ${text}`),
  ).toEqual(['same 7 same', 'removed 8 -- a comment', 'added 8 diff --git a/x b/x', 'same 9 end']);
  expect(files[3].lines.at(-1)).toEqual({ kind: 'added', text: 'only this' });
});

test('comments follow the text in the order of their lines, and say if they are on another commit', () => {
  const comment = (commit, kind, number, code, text) => ({
    commit,
    file: 'a.js',
    line: { kind, number, text: code },
    text,
  });
  const comments = [
    comment('now', 'added', 9, '  `x`', 'Why?'),
    comment('earlier', 'removed', 2, 'y', 'Keep it.'),
    comment('now', 'same', 1, 'z', ' '),
  ];
  expect(withComments('Two things. ', comments, 'now')).toBe(
    'Two things.\n\nAt a.js:2 (removed) as of earlier, `y`:\nKeep it.\n\nAt a.js:9, `` `x` ``:\nWhy?',
  );
});

test.each(['a/b', '..', '100%', '#?', '日本'])('the id %s survives an address', (id) =>
  expect(routeOf(new URL(nodeLink('r-1', id), 'http://localhost').hash)).toEqual({
    page: 'node',
    run: 'r-1',
    node: id,
  }),
);

test.each([
  ['is unchanged', ['x', 'b', 'b'], [2]],
  ['has moved', ['x', 'y', 'b'], [3]],
  ['has moved, and has a twin', ['b', 'y', 'b'], []],
  ['is gone', ['x', 'y'], []],
])('a comment on line 2, which %s', (_, texts, numbers) => {
  const lines = texts.map((text, index) => ({ kind: 'added' as const, text, number: index + 1 }));
  const comment = { commit: 'old', file: 'f', line: { kind: 'added' as const, text: 'b', number: 2 }, text: 'Why?' };
  expect([...commentsByLine([comment], lines).keys()].map(({ number }) => number)).toEqual(numbers);
});
