import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createOrder } from '../src/order.js';
import { shippingFor } from '../src/shipping.js';

const shipping = (sku, quantity) => shippingFor(createOrder([{ sku, quantity }]));

test('part of a kilogram counts as a whole one', () => {
  assert.equal(shipping('mug', 1), 400);
  assert.equal(shipping('mug', 4), 800);
});

test('a large order ships free', () => {
  assert.equal(shipping('kettle', 3), 0);
});
