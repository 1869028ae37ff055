import fc from 'fast-check';
import { safeKey } from '../../src/text/key';

test.each(['api', 'task-12', '1.2', 'user_model'])('%s stays as it is', (id) => {
  expect(safeKey(id)).toBe(id);
});

test('other ids stay readable', () => {
  expect(safeKey('Add the API!')).toMatch(/^add-the-api--\w+$/);
});

test('keys are safe and bounded, and differ even where case is ignored', () => {
  const awkward = ['API', 'api', 'Api', 'a.lock', '..', '.', '-rf', '', 'a/b', 'a b', '日本', '中国', 'x'.repeat(999)];
  const ids = fc.array(fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...'aA.-_/') })));
  fc.assert(
    fc.property(ids, (more) => {
      const distinct = [...new Set([...awkward, ...more, ...more.map(safeKey)])];
      const keys = distinct.map(safeKey);
      expect(new Set(keys).size).toBe(distinct.length);
      expect(keys.filter((key) => !/^[a-z0-9][a-z0-9._-]{0,47}$/.test(key) || /\.\.|\.(lock)?$/.test(key))).toEqual([]);
    }),
    { seed: 1 },
  );
});
