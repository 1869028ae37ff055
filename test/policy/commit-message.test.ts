import fc from 'fast-check';
import { withTrailers } from '../../src/git/trailers';
import { buildNode } from '../../src/graph/defaults';
import { commitMessageOf } from '../../src/policy/commit-message';
import { addTrailers, splitTrailers } from '../../src/text/trailers';

const messageOf = (nodes: object[], proposed?: string) =>
  commitMessageOf(
    nodes.map((node, index) => buildNode(`n${index}`, { goal_condition: 'Do it.', ...node })),
    proposed,
  );
const SIGNED = 'Signed-off-by: tester <tester@example.invalid>';

test.each([
  [{ goal_condition: 'Orders have a table.' }, 'Orders have a table'],
  [{ goal_condition: 'Orders have a table. It has an index.' }, 'Orders have a table\n\nIt has an index.'],
  [{ goal_condition: 'Orders have a table\n- with an index' }, 'Orders have a table\n\n- with an index'],
  [{ goal_condition: 'Orders have\na table.' }, 'Orders have a table'],
  [{ goal_condition: 'Use a store, e.g. Redis.' }, 'Use a store, e.g. Redis'],
  [{ title: 'Add orders', goal_condition: 'add orders.' }, 'Add orders'],
  [{ title: 'Add orders', goal_condition: 'Add orders. Index them.' }, 'Add orders\n\nIndex them.'],
  [{ title: 'Add orders', goal_condition: 'Orders have a table.' }, 'Add orders\n\nOrders have a table.'],
  [{ goal_condition: `${'word '.repeat(15)}end.` }, `${'word '.repeat(13)}word…\n\n…word end.`],
])('a message is made from %j', (node, message) => expect(messageOf([node])).toBe(message));

test.each([
  ['feat: add orders\n\nAdd orders.', 'feat: add orders'],
  ['feat: add orders\n\nfeat: add orders\n\nFor the shop.', 'feat: add orders\n\nFor the shop.'],
  ['feat: add orders\r\nFor the shop.\r\n', 'feat: add orders\n\nFor the shop.'],
  ['Add orders\n\nAdd orders\nto the shop.', 'Add orders\n\nAdd orders\nto the shop.'],
  ['Add orders\n\n    indented()', 'Add orders\n\n    indented()'],
  [`Add orders\n\nRefs: #1\n\n${SIGNED}\n${SIGNED}`, `Add orders\n\nRefs: #1\n${SIGNED}`],
  [`Add orders\n\nBREAKING CHANGE: ids\n${SIGNED}`, `Add orders\n\nBREAKING CHANGE: ids\n\n${SIGNED}`],
  ['Add orders\n\nThey are slow.\nNote: for now.', 'Add orders\n\nThey are slow.\nNote: for now.'],
])('%j is tidied, whoever wrote it', (written, message) => {
  expect([messageOf([{}], written), messageOf([{ commit_message: written }], 'Other')]).toEqual([message, message]);
});

test('tied nodes have one message, with the trailers of all at its end', () => {
  const [red, green] = [
    { commit_message: `test: orders\n\n${SIGNED}` },
    { commit_message: 'feat: orders\n\nRefs: #1' },
  ];
  expect(messageOf([{ commit_message: `test: an empty cart\n\n${SIGNED}` }, green])).toBe(
    `feat: orders\n\ntest: an empty cart\n\nRefs: #1\n${SIGNED}`,
  );
  expect(messageOf([red, {}], 'Other')).toBe(red.commit_message);
  expect(messageOf([{}, {}], 'Both')).toBe('Both');
  expect(messageOf([{ goal_condition: 'Test it.' }, {}])).toBe('Do it\n\nTest it');
});

test('a subject in the form of a trailer stays the subject', () => {
  expect(withTrailers('fix: a typo', ['a'])).toBe('fix: a typo\n\nExecgraph-Node: a\n');
});

test('added trailers join the others, and adding them again changes nothing', () => {
  const line = fc.constantFrom('', 'Some prose.', '  indented', 'Refs: #1', 'Acked-by: x', SIGNED, 'fix: it');
  const property = fc.property(fc.array(line, { maxLength: 8 }), (lines) => {
    const message = addTrailers(['Subject', '', ...lines].join('\n'), ['Added: yes']);
    const { trailers } = splitTrailers(message);
    expect(message.split('\n\n').at(-1)).toBe(trailers.join('\n'));
    expect(addTrailers(message, ['Added: yes'])).toBe(message);
    for (const one of lines) expect(message).toContain(one.trim());
  });
  fc.assert(property, { seed: 16, numRuns: 500 });
});
