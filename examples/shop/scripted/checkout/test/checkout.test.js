import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkout } from '../src/checkout.js';

test('the total takes in the discount, shipping and tax', () => {
  const cart = [
    { sku: 'mug', quantity: 2 },
    { sku: 'guide', quantity: 1 },
  ];
  const { subtotal, discount, shipping, tax, total } = checkout(cart, 'WELCOME10');
  assert.deepEqual([subtotal, discount, shipping, tax, total], [4200, 420, 400, 480, 4660]);
});
