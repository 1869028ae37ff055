// Signals that are nearly right. test/workflows/signals.test.ts sends the plainly wrong ones to real workflows.
import { NO_SPEND } from '../../src/policy/cost';
import { deliveredIn, isProgress } from '../../src/policy/run/internal-signals';
import { readSignal } from '../../src/policy/run/signals';

// JSON can spell it, as 1e999, but it is stored as null.
describe.each([
  [5, true],
  [Infinity, false],
])('an amount of %d', (usd, isValid) => {
  test('as a new budget', () =>
    expect(readSignal('decide', { gate: 'run/1', action: 'approve', budget: { usd } }).name).toBe(
      isValid ? 'decide' : 'malformed',
    ));

  test("as a node's spend", () =>
    expect(isProgress({ node: 'a', execution: 1, step: 'fix', spend: { ...NO_SPEND, usd } })).toBe(isValid));
});

test('one unreadable signal in a delivery does not take the others with it', () => {
  const good = { number: 1, signal: readSignal('activate', { all: true }) };
  expect(deliveredIn([null, good, { number: 2, signal: { name: 'activate', nodes: 7 } }])).toEqual([good]);
});
