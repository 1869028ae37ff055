import { afterLosingHost } from '../../src/policy/work/infra-errors';
import { newWork } from '../../src/policy/work/work';
import { finished, nextOf, saved, taskFor } from '../policy/support';

test.each([
  ['at work', {}, newWork(), 'start'],
  ['at work, and not idempotent', { idempotent: false }, newWork(), 'blocked gate'],
  ['being checked, and not idempotent', { idempotent: false }, finished(), 'verify'],
  ['landing', {}, finished({ next: { kind: 'land' } }), 'land'],
  ['on its fifth host', {}, finished({ hostEpoch: 4 }), 'blocked gate'],
  ['on its sixth, after a retry', {}, finished({ hostEpoch: 5 }), 'verify'],
])('a node loses its host while %s', (_, node, work, next) => {
  expect(nextOf(afterLosingHost(taskFor(node), work))).toBe(next);
});

test('it keeps its saved commit and its retries, and leaves its workspace and its conversation', () => {
  const before = finished({ host: 'one', conversation: { id: 'c' }, saved: saved({ workspace: 'one:/here' }) });
  const left = { host: undefined, conversation: undefined, saved: { commit: 'c1', workspace: null } };
  expect(afterLosingHost(taskFor(), before)).toMatchObject({ ...left, hostEpoch: 1, attempts: before.attempts });
});
