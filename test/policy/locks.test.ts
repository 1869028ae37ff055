import { blockersOf, type Lock } from '../../src/policy/locks';

const lock = (dir: string, more: Partial<Lock>): Lock => ({
  ...{ dir, title: dir, holder: dir, holds: [], resources: [], state: 'held', askedAt: 1 },
  ...more,
});
const CHECK = { cap: 8, check: { alone: false } };

test.each<[string, Partial<Lock>, Partial<Lock>, boolean]>([
  ['nothing in common', { holds: ['a'] }, { holds: ['b'] }, false],
  ["another node's resource", { holds: ['db'] }, { resources: ['db'] }, true],
  ["its own node's resource", { holder: 'n', holds: ['db'] }, { holder: 'n', holds: ['db'] }, false],
  ["its own node's check's resource", { holder: 'n', resources: ['db'] }, { holder: 'n', resources: ['db'] }, true],
  ['its own cap', { cap: 8 }, { cap: 1 }, true],
  ["the other's cap", { cap: 1 }, { cap: 8 }, true],
  ['a cap, as an agent', { cap: 1 }, {}, false],
  ['a check that runs alone', { ...CHECK, check: { alone: true } }, CHECK, true],
  ["its exclusive node's check, as a reviewer", { ...CHECK, holder: 'n', exclusive: true }, { holder: 'n' }, true],
  [
    'a check of its own stage',
    { ...CHECK, holder: 'n', exclusive: true },
    { ...CHECK, holder: 'n', exclusive: true },
    false,
  ],
  ['anything, as an exclusive node', {}, { exclusive: true }, true],
  ['one that asked first', { state: 'waiting', exclusive: true }, {}, true],
  ['one that asked later', { state: 'waiting', exclusive: true, askedAt: 3 }, {}, false],
  ['a cap that only waiting checks would fill', { state: 'waiting', cap: 1 }, { cap: 1 }, false],
])('whether a job waits for %s', (_, other, own, waits) => {
  const all = [lock('other', other), lock('own', { state: 'waiting', askedAt: 2, ...own })];
  expect(blockersOf(all[1], all)).toEqual(waits ? [all[0]] : []);
});

test('a check with a low cap is not overtaken, unless it also waits for a resource', () => {
  const later = lock('later', { state: 'waiting', askedAt: 3, cap: 8 });
  const blockers = (resources: string[]) =>
    blockersOf(later, [lock('held', { cap: 8, resources }), lock('low', { state: 'waiting', cap: 1, resources })]);
  expect([blockers([]), blockers(['db'])]).toMatchObject([[{ dir: 'low' }], []]);
});
