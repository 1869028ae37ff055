import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findProduct, search } from '../src/catalog.js';

test('a product is found by its SKU', () => {
  assert.equal(findProduct('mug').cents, 1200);
  assert.equal(findProduct('tent'), undefined);
});

test('a search matches part of a name', () => {
  assert.deepEqual(search('Kettle'), [findProduct('kettle')]);
});

test('a search ignores letter case', () => {
  assert.deepEqual(search('kettle'), [findProduct('kettle')]);
});
