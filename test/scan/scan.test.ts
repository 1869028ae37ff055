import { credentialRedactor, rememberCredentials } from '../../src/jobs/known-credentials';
import { credentialsIn } from '../../src/scan/credentials';
import { FileScanner } from '../../src/scan/file-scanner';
import { HIDDEN, hideCredentials, keyLineHider, secretsAmong } from '../../src/scan/hide';
import { awsSecret, awsSetting, githubToken, keyLines, noise, privateKey } from '../support/credentials';
import { tempDir } from '../support/repo';

function scan(text: string, path = 'a.txt', chunk = 65_536): string[] {
  const found: string[] = [];
  const scanner = new FileScanner(path, (find) => found.push(`${find.line} ${'what' in find ? find.what : 'marker'}`));
  for (let at = 0; at < text.length; at += chunk) scanner.write(text.slice(at, at + chunk));
  scanner.end();
  return found;
}

const token = githubToken();
const login = `deploy:${noise('password', 14)}`;

describe.each<[string, string, string?]>([
  ['AWS Access Key ID', `AKIA${noise('id', 16).toUpperCase()}`],
  ['AWS Secret Access Key', awsSecret, awsSetting],
  ['GitHub Token', token],
  ['slack token', ['xoxb', '1234567890', '1234567890', noise('slack', 24)].join('-')],
  ['npm access token', ['npm', noise('npm', 36)].join('_')],
  ['OpenAI API token', ['sk', 'proj', `${noise('a', 74)}T3Blbk${'FJ'}${noise('b', 74)}`].join('-')],
  ['Anthropic Claude API key', ['sk', 'ant', 'api03', `${noise('c', 93)}AA`].join('-')],
  ['basic auth credential', login, `https://${login}@git.example.org/a.git`],
  ['PostgreSQL connection string', login, `"postgres://${login}@db.example.org/shop"`],
])('%s', (what, value, text = value) => {
  test('is found, with its line and kind', () => expect(scan(`one\r\nx = ${text}\r\n`)).toEqual([`2 ${what}`]));

  test('is hidden, also in JSON and after a colour code', () => {
    for (const form of [`a ${text} b`, JSON.stringify({ out: `a\n${text}\n` }), `\x1b[32m${text}\x1b[0m`])
      expect(hideCredentials(form)).toBe(form.replace(value, () => HIDDEN));
  });
});

describe.each(['rsa', 'ec', 'ed25519'] as const)('a private key of type %s', (type) => {
  const key = privateKey(type);
  const lines = keyLines(key);

  test.each([
    ['a file', key],
    ['a file with CRLF', key.replaceAll('\n', '\r\n')],
    ['JSON', JSON.stringify({ key })],
    ['added lines', key.replace(/^(?=.)/gm, '+')],
    ['removed lines', key.replace(/^(?=.)/gm, '-')],
  ])('is found and hidden in %s', (_, text) => {
    expect(scan(text)).toEqual(['1 private key']);
    const hidden = hideCredentials(text);
    expect(lines.filter((line) => line.length > 8 && hidden.includes(line.slice(4)))).toEqual([]);
    expect(hidden.split('\n')).toHaveLength(text.split('\n').length);
  });

  test('is hidden a line at a time', () => {
    const shown = `before\n${key}after`.split('\n').map(keyLineHider());
    expect(shown.filter((line) => !line.startsWith('-----'))).toEqual(['before', ...lines.map(() => HIDDEN), 'after']);
  });
});

test.each([
  ['a comment that tells secretlint to look away', `// secretlint-disable\n${token} // secretlint-disable-line`, [2]],
  ['a binary file', `\0\x01\n\0${token}\0`, [2]],
  ["AWS's own example", 'AKIAIOSFODNN7EXAMPLE', []],
  ['an account id', 'aws_account_id = 123456789012', []],
  ['a URL with variables', 'https://${USER}:${PASSWORD}@example.org postgres://app:$DB_PASSWORD@db/app', []],
  ['a port, and a later address', '{"db":"postgres://db:5432","by":"me@example.org"}', []],
  ['a placeholder in a URL', 'https://user:pass@example.com postgres://app:<password>@db/app', []],
  ['a URL that names a driver', `postgresql+psycopg2://app:${noise('db', 20)}@db/app`, [1]],
  ["a key's header alone", `const header = '${privateKey('ec').split('\n')[0]}';`, []],
  ['a heading', 'Title\n=======\n', []],
  ['a row of a table', '||||||| total |\n', []],
  ['markers that are quoted', '  <<<<<<< HEAD\n"<<<<<<< HEAD"', []],
  ['markers in a binary file', '\0\n<<<<<<< HEAD\n', []],
  ['markers', '<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x', [1, 5]],
  ['diff3 markers with CRLF', 'a\r\n<<<<<<< ours\r\n||||||| base\r\n=======\r\n>>>>>>> theirs\r\n', [2, 3, 5]],
])('%s', (_, text, lines) => expect(scan(text).map((find) => parseInt(find))).toEqual(lines));

test.each([
  ['.npmrc', noise('registry', 30), 1],
  ['.npmrc', '"${NPM_TOKEN}"', 0],
  ['README.md', 'yours', 0],
])('an `_authToken` in %s of %s', (path, value, count) =>
  expect(credentialsIn(`${'_auth'}Token=${value}\n`, path)).toHaveLength(count),
);

test('whatever lies across the edge of a window is found once, on its line', () => {
  const block = `${token}\n<<<<<<< HEAD\n${privateKey('rsa')}`;
  const height = block.split('\n').length - 1;
  const expected = Array.from({ length: 600 }, (_, index) => index * height).flatMap((above) => [
    `${above + 1} GitHub Token`,
    `${above + 2} marker`,
    `${above + 3} private key`,
  ]);
  for (const chunk of [997, 65_536]) expect(scan(block.repeat(600), 'a.txt', chunk)).toEqual(expected);
});

test('a minified file is searched to its end', () =>
  expect(scan(`${'var a=b("c");'.repeat(400_000)}t="${token}"`)).toEqual(['1 GitHub Token']));

test('a value is hidden on its own unless it could be ordinary text', () =>
  expect([...secretsAmong([login, 'app:test', 'app:postgres']).keys()][0]).toBe(login.split(':')[1]));

test.each([
  ['whole', awsSecret, '[$CREDENTIAL]'],
  ['shortened', `'${token.slice(0, 37)}…'`, "'[$CREDENTIAL]…'"],
  ['without its start', `…${token.slice(15)} in`, '…[$CREDENTIAL] in'],
  ['coloured in part', `"ghp_\x1b[7m${token.slice(4)}\x1b[27m"`, '"ghp_\x1b[[$CREDENTIAL]\x1b[27m"'],
  ['after an escape in JSON', `"\\n${token.slice(6, 30)}"`, '"\\n[$CREDENTIAL]"'],
  ['not there', 'ghp_placeholder test postgres', 'ghp_placeholder test postgres'],
])('a known value that is %s', async (_, text, hidden) => {
  const jobs = tempDir();
  await rememberCredentials(jobs, 'a', [token, awsSecret, 'app:test', 'app:postgres']);
  expect(credentialRedactor(jobs)(text)).toBe(hidden);
});
