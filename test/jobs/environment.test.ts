import fc from 'fast-check';
import { jobEnvironment } from '../../src/jobs/environment';
import { checksumsOf, redactorFrom } from '../../src/text/checksums';
import { redactor, secretsIn } from '../../src/text/redact';

describe('jobEnvironment', () => {
  test.each([
    'CLAUDECODE',
    'CLAUDE_CODE_ENTRYPOINT',
    'CODEX_SANDBOX',
    'TEMPORAL_API_KEY',
    'GIT_DIR',
    'GIT_INDEX_FILE',
    'EXECGRAPH_NODE',
    'EXECGRAPH_REPORT',
    'EXECGRAPH_JOB_0a1b',
  ])('drops %s', (name) => expect(jobEnvironment({ [name]: '1' })).toEqual({}));

  test.each([
    'PATH',
    'NODE_OPTIONS',
    'ANTHROPIC_API_KEY',
    'CLAUDE_CODE_OAUTH_TOKEN',
    'CLAUDE_CONFIG_DIR',
    'CODEX_HOME',
    'GIT_AUTHOR_NAME',
    'GIT_CONFIG_GLOBAL',
    'EXECGRAPH_HOME',
  ])('keeps %s', (name) => expect(jobEnvironment({ [name]: '', UNSET: undefined })).toStrictEqual({ [name]: '' }));
});

describe('redactor', () => {
  test.each([
    ['DATABASE_URL', 'postgres://app:pw@db/shop'],
    ['ANYTHING', 'a1b2c3d4'],
    ['ANYTHING', 'qwhzkxvbnmplrtsdfg'],
    ['DB_PASSWORD', 'word'],
    ['MYSQL_PWD', 'word'],
    ['AWS_SECRET_ACCESS_KEY', '/abc/DEF/ghi'],
    ['npm_config__authToken', 'abcd'],
    ['API_KEY', '$&.*(['],
  ])('hides %s=%s', (name, value) => {
    expect(redactor({ [name]: value })(`<${value}> ${value}`)).toBe(`<[$${name}]> [$${name}]`);
  });

  test.each([
    ['PATH', '/usr/bin:/bin'],
    ['PWD', '/home/user/c++ (old)'],
    ['LANG', 'en_US.UTF-8'],
    ['TERM', 'xterm-256color'],
    ['npm_lifecycle_script', 'jest --ci'],
    ['JAVA_HOME', '/opt/java-17'],
    ['STAGE', 'production'],
    ['PORT', '8080'],
    ['MAX_THINKING_TOKENS', '4096'],
    ['USE_AUTH', 'true'],
    ['GIT_AUTHOR_NAME', 'Test User'],
    ['TOKEN', 'abc'],
  ])('leaves %s=%s', (name, value) => expect(redactor({ [name]: value })(value)).toBe(value));

  test('hides the longer of two values whole, and leaves its own marks alone', () => {
    expect(redactor({ A_TOKEN: 'TOKEN', B_TOKEN: 'my-TOKEN-2' })('my-TOKEN-2 TOKEN')).toBe('[$B_TOKEN] [$A_TOKEN]');
  });

  test('hides each line of a private key', () => {
    const PRIVATE_KEY = '-----BEGIN KEY-----\r\nMIIEvQIBADANBgkqhkiG9w0B\r\n-----END KEY-----';
    expect(redactor({ PRIVATE_KEY })('MIIEvQIBADANBgkqhkiG9w0B')).toBe('[$PRIVATE_KEY]');
  });

  test('checksums hide just what the values themselves would', () => {
    const text = fc.string({ unit: 'grapheme', minLength: 4, maxLength: 40 });
    fc.assert(
      fc.property(text, text, text, (A_KEY, B_KEY, other) => {
        const env = { A_KEY, B_KEY };
        const printed = `${A_KEY}${other}${JSON.stringify(B_KEY)}${A_KEY.slice(1)} ${B_KEY}`;
        expect(redactorFrom(checksumsOf(secretsIn(env)))(printed)).toBe(redactor(env)(printed));
      }),
      { seed: 1 },
    );
  });

  test('no secret survives, as it is or in JSON', () => {
    const secret = fc.string({ unit: fc.constantFrom(...'xy"\\\n$*é') }).map((text) => `s-${text}-s`);
    fc.assert(
      fc.property(secret, fc.string(), (KEY, text) => {
        const redact = redactor({ KEY });
        expect(redact(`${text} ${KEY}`)).toBe(`${text} [$KEY]`);
        expect(redact(JSON.stringify([KEY]))).toBe('["[$KEY]"]');
      }),
      { seed: 1 },
    );
  });
});
