import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createOrder } from '../src/order.js';

test('an order has lines and a subtotal', () => {
  const order = createOrder([{ sku: 'mug', quantity: 2 }]);
  assert.equal(order.lines[0].name, 'Enamel Mug');
  assert.equal(order.subtotal, 2400);
});

test('a bad cart is refused', () => {
  assert.throws(() => createOrder([]), /empty/);
  assert.throws(() => createOrder([{ sku: 'tent', quantity: 1 }]), /Unknown SKU/);
  assert.throws(() => createOrder([{ sku: 'mug', quantity: 0.5 }]), /Bad quantity/);
});
