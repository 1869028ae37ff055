import { syncDialog, press, dialogItems } from '../../src/views/dialog';
import { gate } from './fixtures';

/** Presses keys by name. A string in a list is what the edited line then holds. */
function play(gates, keys) {
  const items = dialogItems(gates);
  return keys.reduce(
    (dialog, key) =>
      press(dialog, Array.isArray(key) ? { name: 'a', line: key[0] } : { name: key, line: '' }, items, 3),
    syncDialog(undefined, items),
  );
}

const ready = ['a', 'b', 'c'].map((id) => gate(`${id}/1`, 'activation'));
const at = (kind) => [gate(kind === 'budget' ? 'run/1' : 'x/1', kind)];

test.each<[string, unknown[], unknown[], object]>([
  ['answers a question', at('question'), [[' Yes. '], 'return'], { action: 'answer', text: 'Yes.' }],
  ['sends no empty answer', at('question'), [[' '], 'return'], { typing: { action: 'answer' } }],
  ['cuts at a question', at('question'), ['escape', 'up', 'return'], { action: 'cut' }],
  ['approves nothing by Enter alone', at('scope'), ['return', 'a', 'y', 'return'], { cursor: null }],
  ['approves', at('scope'), ['down', 'return'], { action: 'approve', gate: { id: 'x/1' } }],
  ['asks why it is rejected', at('manual'), ['down', 'down', 'return', 'return'], { typing: { action: 'reject' } }],
  ['rejects', at('manual'), ['down', 'down', 'return', ['No.'], 'return'], { action: 'reject', text: 'No.' }],
  ['retries with no advice', at('blocked'), ['down', 'return', 'return'], { action: 'retry', text: '' }],
  [
    'overrules a conflict only with words',
    at('planning'),
    ['down', 'return', 'return'],
    { typing: { action: 'retry' } },
  ],
  ['takes a new cap', at('budget'), ['down', 'return', ['60'], 'return'], { action: 'approve', text: '60' }],
  ['activates the node at the cursor', ready, ['down', 'return'], { nodes: ['b'] }],
  ['activates marked nodes together', ready, ['up', 'space', 'down', 'space', 'return'], { nodes: ['a', 'c'] }],
  ['marks all but one', ready, ['a', 'space', 'return'], { nodes: ['b', 'c'] }],
  ['turns to the next gate', [...ready, ...at('scope')], ['tab', 'return'], { nodes: ['a'] }],
  ['turns no page past the last', at('scope'), ['pagedown', 'pagedown', 'pagedown', 'pageup'], { page: 1 }],
])('%s', (_, gates, keys, expected) => expect(play(gates, keys)).toMatchObject(expected));

test('what was typed outlasts other gates opening', () => {
  const dialog = play(at('question'), [['Half an ans']]);
  expect(syncDialog(dialog, dialogItems([gate('run/1', 'budget'), ...at('question')]))).toEqual(dialog);
});

test('keys meant for a gate that was answered elsewhere answer no other', () => {
  const dialog = play(at('question'), [['Half an ans']]);
  expect(syncDialog(dialog, [])).toBeUndefined();
  for (const items of [dialogItems(ready), dialogItems([gate('y/1', 'question')])]) {
    const next = syncDialog(dialog, items)!;
    expect(press(next, { name: 'return', line: '' }, items, 1)).toBe(next);
  }
});

test('a node that was activated elsewhere loses its mark and the cursor', () => {
  expect(syncDialog(play(ready, ['a']), dialogItems(ready.slice(1)))).toMatchObject({
    marked: ['b', 'c'],
    cursor: null,
  });
});
