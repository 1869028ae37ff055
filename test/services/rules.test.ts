import { BackOff } from '../../src/worker/back-off';
import { isOlder } from '../../src/worker/build';

test('a service that keeps ending is started less often, within a bound, and at once again after it has lasted', () => {
  let now = 0;
  const backOff = new BackOff(() => now);
  const starts = [];
  for (; now < 300_000; now += 250) {
    if (!backOff.isDue()) continue;
    backOff.tried();
    starts.push(now);
  }
  const pauses = starts.slice(1).map((start, n) => (start - starts[n]) / 1000);
  expect([pauses, backOff.keepsFailing()]).toEqual([[0.5, 1, 2, 4, 8, 16, 32, 60, 60, 60], true]);
  now += 120_000;
  expect([backOff.isDue(), backOff.keepsFailing()]).toEqual([true, false]);
});

test('a service that lasts half a minute each time still counts as failing', () => {
  let now = 0;
  const backOff = new BackOff(() => now);
  for (; now < 90_000; now += 30_000) if (backOff.isDue()) backOff.tried();
  expect(backOff.keepsFailing()).toBe(true);
});

test.each([
  ['0.9.0', 9, '0.10.0', 1, true],
  ['1.0.0', 1, '0.10.0', 9, false],
  ['1.0.0', 1, '1.0.0', 2, true],
  ['1.0.0-rc.1', 1, '1.0.0', 2, true],
  ['1.0.0', 2, '1.0.0', 2, false],
  ['1.0.0', 0, '1.0.0', 2, false],
])('whether %s of time %i is older than %s of time %i', (a, aTime, b, bTime, older) =>
  expect(isOlder({ version: a, sourceTime: aTime }, { version: b, sourceTime: bTime })).toBe(older),
);
