import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createOrder } from '../src/order.js';
import { taxFor } from '../src/tax.js';

test('goods are taxed at a fifth', () => {
  assert.equal(taxFor(createOrder([{ sku: 'mug', quantity: 2 }])), 480);
});

test('books are not taxed', () => {
  assert.equal(taxFor(createOrder([{ sku: 'guide', quantity: 1 }])), 0);
});
