import assert from 'node:assert/strict';
import { test } from 'node:test';
import { discountFor } from '../src/discounts.js';
import { createOrder } from '../src/order.js';

const order = createOrder([{ sku: 'kettle', quantity: 1 }]);

test('WELCOME10 takes a tenth off', () => {
  assert.equal(discountFor(order, 'WELCOME10'), 340);
});

test('no code gives nothing, and an unknown one is refused', () => {
  assert.equal(discountFor(order), 0);
  assert.throws(() => discountFor(order, 'FREE'), /Unknown code/);
});
