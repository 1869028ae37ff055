import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isEmail } from '../src/email.js';

test('an address needs a name and a domain', () => {
  assert.ok(isEmail('orders@example.com'));
  assert.ok(!isEmail('orders@example'));
});

test('a name may have a plus sign', () => {
  assert.ok(isEmail('orders+mugs@example.com'));
});
