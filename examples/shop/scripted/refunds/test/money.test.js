import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formatMoney } from '../src/money.js';

test('cents are shown as dollars', () => {
  assert.equal(formatMoney(1205), '$12.05');
});

test('a refund has its sign first', () => {
  assert.equal(formatMoney(-250), '-$2.50');
});
