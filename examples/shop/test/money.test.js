import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formatMoney } from '../src/money.js';

test('cents are shown as dollars', () => {
  assert.equal(formatMoney(1205), '$12.05');
});
