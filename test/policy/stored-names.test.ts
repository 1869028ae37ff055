import fc from 'fast-check';
import { fromStoredFields, storedActivityName, toStoredFields } from '../../src/policy/stored-names';

/** Written out here, because the histories of open runs hold these names whatever the code calls them. */
const RELEASED = {
  callReason: 'brief',
  checksHash: 'guards',
  execution: 'stretch',
  executions: 'stretches',
  hostEpoch: 'moves',
  knownFailing: 'excused',
  needsCheckout: 'lay',
  wroteOthersFiles: 'trespassed',
};
const NAMES = Object.keys(RELEASED);
const STORED = Object.values(RELEASED);

const write = (value: unknown) => toStoredFields(JSON.stringify(value));

test.each(Object.entries(RELEASED))('the field %s is stored as %s, at any depth', (name, stored) => {
  const holding = (key: string) => JSON.stringify({ [key]: 1, list: [{ first: null, [key]: { [key]: [] } }] });
  expect(toStoredFields(holding(name))).toBe(holding(stored));
  expect(fromStoredFields(holding(stored))).toBe(holding(name));
});

test.each([
  ['reloadWork', 'takeUp'],
  ['stopAndSave', 'secure'],
  ['stopAndRelease', 'setAside'],
  ['implement', 'implement'],
])('the activity %s is stored as %s', (name, stored) => {
  expect(storedActivityName(name)).toBe(stored);
});

test.each<[string, (name: string) => unknown]>([
  ['a value', (name) => ({ text: name })],
  ['an item of a list', (name) => ['first', name, ':']],
  ['JSON inside a string', (name) => ({ output: JSON.stringify({ [name]: 1, inner: { first: 1, [name]: 2 } }) })],
  ['a string that follows one ending in a comma', (name) => ['first,', `${name}":`]],
  ['a string that follows a backslash', (name) => ({ text: `\\,"${name}":` })],
  ['the start of a longer key', (name) => ({ [`${name}Id`]: 1 })],
  ['the end of a longer key', (name) => ({ [`last_${name}`]: 1, [`,"${name}`]: 2 })],
])('a name that is only %s is untouched', (_, holding) => {
  for (const name of [...NAMES, ...STORED]) {
    const json = JSON.stringify(holding(name));
    expect([toStoredFields(json), fromStoredFields(json)]).toEqual([json, json]);
  }
});

test.each(STORED)('no field may be called %s, which would be read back under another name', (stored) => {
  expect(() => write({ inner: { [stored]: 1 } })).toThrow(`No field may be called ${stored}`);
});

describe('any payload', () => {
  const pieces = fc.constantFrom(...NAMES, ...STORED, '{"', ',"', '":', '"', '\\', '{', ',', ':', 'x');
  const text = fc.string({ unit: pieces, maxLength: 5 });
  // No field of the code may have a stored name, since it would be read back under the new one.
  const key = fc.oneof(fc.constantFrom(...NAMES), text).filter((name) => !STORED.includes(name));
  const payload = fc.anything({ key, values: [text, fc.integer(), fc.boolean(), fc.constant(null)], maxDepth: 3 });
  const holds = (property: (value: unknown) => void) =>
    fc.assert(fc.property(payload, property), { seed: 11, numRuns: 500 });

  function renamed(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(renamed);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [RELEASED[name] ?? name, renamed(inner)]));
  }

  test('is written with the released names as keys, and no other change', () => {
    holds((value) => expect(write(value)).toBe(JSON.stringify(renamed(value))));
  });

  test('is read back as it was', () => {
    holds((value) => expect(fromStoredFields(write(value))).toBe(JSON.stringify(value)));
  });
});
