// The pure rules of the adapters. `npm test` runs this file, and no other of this folder.
import fc from 'fast-check';
import { asWritten, inert } from '../../src/forges/quick-actions';
import { forgeAddress } from '../../src/forges/registry';

test.each<[string, string, string, string?]>([
  ['https://github.com/acme/app.git', 'github.com', 'acme/app', 'https://github.com'],
  ['https://github.com/acme/app', 'github.com', 'acme/app', 'https://github.com'],
  ['HTTPS://GitHub.com:443/Acme/App.git/\r\n', 'github.com', 'Acme/App', 'https://github.com'],
  ['https://me:s3cret@github.com/acme/app.js.git', 'github.com', 'acme/app.js', 'https://github.com'],
  ['https://me@example.com:s3cret@example.com/acme/app?token=s3cret', 'example.com', 'acme/app', 'https://example.com'],
  ['http://127.0.0.1:3000/acme/app.git', '127.0.0.1', 'acme/app', 'http://127.0.0.1:3000'],
  ['http://[::1]:3000/acme/app.git', '[::1]', 'acme/app', 'http://[::1]:3000'],
  ['https://gitlab.com/group/sub/deep/app.git', 'gitlab.com', 'group/sub/deep/app', 'https://gitlab.com'],
  ['https://example.com:8443/gitea//acme/my%20app', 'example.com', 'gitea/acme/my app', 'https://example.com:8443'],
  ['git@github.com:acme/app.git', 'github.com', 'acme/app'],
  ['git@GitLab.com:/group/sub/app.git', 'gitlab.com', 'group/sub/app'],
  ['github-work:acme/app', 'github-work', 'acme/app'],
  ['me:s3cret@example.com:acme/app', 'example.com', 'acme/app'],
  ['git@[::1]:acme/app.git', '[::1]', 'acme/app'],
  ['ssh://git@example.com:2222/group/sub/app.git', 'example.com', 'group/sub/app'],
  ['git+ssh://me:s3cret@Example.com/acme/app', 'example.com', 'acme/app'],
  ['git://example.com/acme/app.git', 'example.com', 'acme/app'],
])('the address %j', (url, host, path, origin = undefined) => {
  expect(forgeAddress(url)).toStrictEqual({ host, path, ...(origin && { origin }) });
});

test.each([
  '',
  '/srv/git/app.git',
  '../app',
  './a:b/c',
  'file:///srv/git/app.git',
  'ext::ssh example.com acme/app',
  'https://github.com/acme',
  'https://github.com/acme/%ff',
  'https://me:s3/cret@example.com/acme/app',
  'git@example.com:app.git',
  'git@example.com:acme/../app',
  '-oProxyCommand=x:acme/app',
])('%j is not on a forge', (url) => {
  expect(forgeAddress(url)).toBeUndefined();
});

test.each([
  ['/merge', '\\/merge'],
  ['Text\r\n/APPROVE now\r\n', 'Text\n\\/APPROVE now'],
  ['  /merge', '\\/merge'],
  ['Text\n\r/mer\rge', 'Text\n\\/merge'],
  ['```\n/close\n```', '```\n\\/close\n```'],
  ['/target_branch release/1', '\\/target_branch release/1'],
  ['/usr/bin/env and /merge\n// A comment', '/usr/bin/env and /merge\n// A comment'],
])('GitLab is sent %j as %j', (text, sent) => {
  expect(inert(text)).toBe(sent);
});

test('no text holds a quick action once it is inert, and reading it and posting it again changes nothing', () => {
  const pieces = fc.constantFrom('/', '\\', 'merge', ' ', '\t', '\n', '\r', '\0', '\u2028', '\f', '`');
  const property = fc.property(fc.array(pieces, { maxLength: 12 }), (parts) => {
    const sent = inert(parts.join(''));
    expect(sent.split('\n').filter((line) => /^\/merge( .*|\s*)$/s.test(line))).toEqual([]);
    expect(inert(asWritten(sent))).toBe(sent);
    expect(asWritten(sent)).toBe(parts.join('').replaceAll('\0', '').replaceAll('\r', '').trim());
  });
  fc.assert(property, { seed: 17, numRuns: 5000 });
});
