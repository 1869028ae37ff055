import fc from 'fast-check';
import { parseGraph } from '../../src/graph/load';
import { diagnosisOfTrial } from '../../src/policy/sandbox/availability';
import { allowsAddress, kindOf } from '../../src/policy/sandbox/addresses';
import { endpointOf, judgeName } from '../../src/policy/sandbox/network';
import { refusalText, suspectsIn } from '../../src/policy/sandbox/refusals';
import { beyondConfig, sandboxOf } from '../../src/policy/sandbox/settings';
import { withoutSecrets } from '../../src/policy/sandbox/variables';

const NOTHING = { ports: [], read: [], write: [], env: [] };
const INTERFACES = ['127.0.0.1/8', '192.168.1.7/24', '93.184.0.7/20', '2a02:1:2:3::7/64'];

function read(sandbox: string) {
  const parsed = parseGraph(
    `sandbox: ${sandbox}\nnodes: {a: {goal_condition: x, verification: {required_checks: []}}}`,
    'g.yaml',
  );
  return parsed.kind === 'graph' ? parsed.graph.sandbox : parsed.problems.map(({ message }) => message).join('\n');
}

describe('the key', () => {
  test.each([
    ['true', NOTHING],
    ['Yes', NOTHING],
    ['{}', NOTHING],
    ['\n  # network: none', NOTHING],
    ['off', false],
    ['{network: None}', { ...NOTHING, network: [] }],
    ['{Network: PUBLIC, ports: "5432"}', { ...NOTHING, network: ['public'], ports: [5432] }],
    [
      '{network: [public, Mirror.Corp., "*.a.org:8443"]}',
      { ...NOTHING, network: ['public', 'mirror.corp', '*.a.org:8443'] },
    ],
    ['{read: [$HOME/data/, ~/data, /srv//x/.]}', { ...NOTHING, read: ['~/data', '/srv/x'] }],
  ])('%s is read', (text, settings) => expect(read(text)).toEqual(settings));

  test.each([
    ['{network: [none, a.org]}', 'none beside hosts'],
    ['{network: https://a.org/x}', 'Give only the name'],
    ['{network: "a.org, b.org"}', 'several in one'],
    ['{network: false}', 'Write none'],
    ['{network: "*"}', 'Write public'],
    ['{network: "localhost:5432"}', 'under `ports`'],
    ['{network: "a.org:99999"}', 'is not a host'],
    ['{ports: [80]}', 'from 1024'],
    ['{read: [data]}', 'not a whole path'],
    ['{read: [~/a/../.ssh]}', 'not a whole path'],
    ['{read: ["~/*"]}', 'wildcard'],
    ['{write: [/]}', 'would open everything'],
    ['{write: ["~/"]}', 'would open everything'],
    ['{env: [A=b]}', 'names only'],
    ['{netwrok: none}', 'network'],
  ])('%s is refused', (text, message) => expect(read(text)).toContain(message));
});

describe('addresses', () => {
  test.each(
    Object.entries({
      public: '1.1.1.1 172.32.0.1 100.128.0.1 93.184.0.8 2606:4700::1111 ::ffff:1.1.1.1 64:ff9b::101:101',
      private:
        '10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 198.18.0.1 192.0.0.8 203.0.113.9 224.0.0.1 255.255.255.255 ' +
        'fc00::1 fd12::1 ff02::1 fec0::1 ::ffff:10.0.0.1 ::a00:1 64:ff9b::a00:1 2002:a00:1:: 2001::1 2001:db8::1 2a02:1:2:3::8 nonsense',
      'this machine':
        '127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 :: ::1 ::ffff:127.0.0.1 ::ffff:7f00:1 64:ff9b::7f00:1 192.168.1.7 93.184.0.7 2a02:1:2:3::7',
      'link-local': '169.254.169.254 ::ffff:169.254.169.254 fe80::1%eth0 fd00:ec2::254 168.63.129.16 100.100.100.200',
    }).flatMap(([kind, list]) => list.split(' ').map((address) => [address, kind])),
  )('%s is %s', (address, kind) => expect(kindOf(address, INTERFACES)).toBe(kind));

  test.each([
    ['Example.COM.:443', 'example.com', 443],
    ['http://user@a.org/b', 'a.org', 80],
    ['https://a.org', 'a.org', 443],
    ['2130706433:81', '127.0.0.1', 81],
    ['0x7f.1:80', '127.0.0.1', 80],
    ['[::FFFF:127.0.0.1]:1', '[::ffff:7f00:1]', 1],
  ])('%s is the host %s', (text, host, port) => expect(endpointOf(text)).toEqual({ host, port }));

  test.each(['', '/', 'a b:1', 'a.org:99999', 'a$(x).org:1'])('"%s" is no host', (text) =>
    expect(endpointOf(text)).toBeUndefined(),
  );

  test.each([
    [[['public']], 'a.org:443', '1.1.1.1', true],
    [[['public']], 'a.org:443', '10.0.0.1', false],
    [[['public']], 'a.org:5432', '127.0.0.1', false],
    [[['public']], 'public:80', '10.0.0.1', false],
    [[[]], 'a.org:443', '1.1.1.1', false],
    [[['a.org']], 'a.org:22', '10.0.0.1', true],
    [[['a.org']], 'b.a.org:443', '1.1.1.1', false],
    [[['*.a.org']], 'b.a.org:443', '1.1.1.1', true],
    [[['*.a.org']], 'evila.org:443', '1.1.1.1', false],
    [[['a.org:443']], 'a.org:80', '1.1.1.1', false],
    [[['a.org']], 'a.org:80', '127.0.0.1', false],
    [[['a.org']], 'a.org:5432', '192.168.1.7', true],
    [[['a.org']], 'a.org:80', '169.254.169.254', false],
    [[['169.254.169.254']], '169.254.169.254:80', '169.254.169.254', true],
    // The graph names a host, and the config allows only public ones.
    [[['a.org'], ['public']], 'a.org:443', '1.1.1.1', true],
    [[['a.org'], ['public']], 'a.org:443', '10.0.0.1', false],
    [[['public'], ['a.org']], 'b.org:443', '1.1.1.1', false],
    [[[]], 'model.lan:8000', '10.0.0.1', true],
    [[[]], 'model.lan:22', '10.0.0.1', false],
  ])('under %j, %s at %s: %s', (lists, where, address, allowed) => {
    const rules = { lists, provider: ['model.lan:8000'], ports: [5432] };
    expect(allowsAddress(rules, endpointOf(where), address, INTERFACES)).toBe(allowed);
  });

  test('`public` lets no name reach a private address or this machine, however that is spelt', () => {
    const byte = fc.integer({ min: 0, max: 255 });
    const start = fc.constantFrom([10, 1], [127, 0], [172, 20], [192, 168], [169, 254], [100, 100], [0, 0]);
    const rules = { lists: [['public']], provider: [], ports: [443] };
    fc.assert(
      fc.property(
        fc.domain(),
        start,
        byte,
        byte,
        fc.constantFrom('', '::ffff:', '64:ff9b::'),
        (host, first, c, d, prefix) => {
          expect(judgeName(rules, { host, port: 443 })).toBe('public');
          expect(allowsAddress(rules, { host, port: 443 }, prefix + [...first, c, d].join('.'), [])).toBe(false);
        },
      ),
      { seed: 1 },
    );
  });
});

describe("the user's config", () => {
  const config = {
    file: 'config.yaml',
    sandbox: { ...NOTHING, network: ['*.a.org'], read: ['~/data'], write: ['/srv/x'] },
  };

  test('sets all that a graph may not narrow', () => {
    const graph = { ...NOTHING, network: [], read: ['/'], ports: [7233], env: ['KEY'] };
    const demand = { file: 'config.yaml', network: ['*.a.org'] };
    expect(sandboxOf({ graph, config })).toEqual({ ...config.sandbox, network: [], demand });
    expect(sandboxOf({ graph: false, config })).toEqual({ ...config.sandbox, demand });
  });

  test('leaves it to the graph and the flag, if it demands none', () => {
    const none = { file: 'config.yaml', sandbox: false as const };
    expect([sandboxOf({ config: none }), sandboxOf({ graph: false, config: none })]).toEqual([undefined, undefined]);
    expect(sandboxOf({ graph: false, config: none, flag: true })).toEqual({ ...NOTHING, network: ['public'] });
  });

  test.each([
    [{ network: ['b.a.org', '*.c.a.org:443'], read: ['/home/me/data/x', '/srv/x'], write: ['/srv/x/y'] }, undefined],
    [{ network: ['a.org'] }, 'network: ["*.a.org", a.org]'],
    [{ network: ['public'] }, 'network: public'],
    [{ read: ['~/database'] }, 'read: [~/data, ~/database]'],
    [{ write: ['~/data'] }, 'write: [/srv/x, ~/data]'],
    [{ ports: [5432] }, 'ports: [5432]'],
    [{ env: ['KEY'] }, 'env: [KEY]'],
  ])('is weakened by %j: %s', (asked, line) => {
    const found = beyondConfig({ sandbox: { ...NOTHING, ...asked } }, config, { home: '/home/me' });
    expect(found).toEqual(line ? [expect.stringContaining(line)] : []);
  });
});

describe('variables', () => {
  test.each([
    ...['GITHUB_TOKEN', 'AWS_ACCESS_KEY_ID', 'PGPASSWORD', 'npm_config__authToken', 'SLACK_WEBHOOK', 'SENTRY_DSN'].map(
      (name) => [name, 'abc'],
    ),
    ['DATABASE_URL', 'postgres://me:secret@db/shop'],
    ['REDIS_URL', 'redis://:secret@cache'],
    ['INDEX', 'https://0123456789abcdefghijk@host/simple'],
    ['ANYTHING', `ghp_${'x'.repeat(30)}`],
    ['DB', 'Server=db;Password=x'],
  ])('%s=%s stays out, unless it is named', (name, value) => {
    expect(withoutSecrets({ [name]: value }, [])).toEqual({ env: {}, withheld: [name] });
    expect(withoutSecrets({ [name]: value }, [name])).toEqual({ env: { [name]: value }, withheld: [] });
  });

  test("ordinary ones pass, and those of the user's session and proxy don't", () => {
    const env = {
      PATH: '/bin',
      MAX_TOKENS: '9',
      TOKENIZERS_PARALLELISM: 'false',
      URL: 'ssh://git@host/x',
      KEY_FILE: '/k',
    };
    expect(withoutSecrets({ ...env, SSH_AUTH_SOCK: '/s', https_proxy: 'http://p' }, [])).toEqual({ env, withheld: [] });
  });
});

describe('refusals', () => {
  test.each([
    ['cat: /home/me/a.csv: No such file or directory', { kind: 'read', path: '/home/me/a.csv' }],
    ["FileNotFoundError: [Errno 2] No such file or directory: '/my data/a'", { kind: 'read', path: '/my data/a' }],
    ['{"out":"ok /x\\nError: EROFS: read-only file system, mkdir \'/opt/x\'"}', { kind: 'write', path: '/opt/x' }],
    ['sh: 4: cannot create /my repo/a: Read-only file system', { kind: 'write', path: '/my repo/a' }],
    ['/bin/agent: line 7: /repo/a: Read-only file system', { kind: 'write', path: '/repo/a' }],
    ["/usr/bin/python3: can't open file '/a.py': No such file", { kind: 'read', path: '/a.py' }],
    ['/data/a.csv: No such file or directory', { kind: 'read', path: '/data/a.csv' }],
    ['I need ~/a.csv, which is hidden by the sandbox.', { kind: 'read', path: '/home/me/a.csv' }],
    ['Error: connect ECONNREFUSED 127.0.0.1:5432', { kind: 'port', port: 5432 }],
    ['connection to server at "localhost" (::1), port 5432 failed: Connection refused', { kind: 'port', port: 5432 }],
    ["KeyError: 'API_KEY'", { kind: 'variable', name: 'API_KEY' }],
  ])('%s', (line, suspect) => expect(suspectsIn(line, ['API_KEY'], '/home/me')).toEqual([suspect]));

  test('nothing is suspected in ordinary output, nor in a URL', () => {
    expect(suspectsIn('Wrote /home/me/a with API_KEY\n404 not found: https://a.org/b/c', ['API_KEY'])).toEqual([]);
  });

  test('the line that allows a host keeps what was allowed before', () => {
    const refusal = { kind: 'host', host: 'mirror.corp', why: 'not public' } as const;
    expect(refusalText(refusal, { ...NOTHING, network: ['public'] })).toContain(
      '`sandbox: { network: [public, mirror.corp] }`',
    );
    const demand = { file: 'config.yaml', network: ['public'] };
    expect(refusalText(refusal, { ...NOTHING, network: [], demand })).toMatch(
      /\[public, mirror.corp\].* in config.yaml, and `network: \[mirror.corp\]` in the graph/,
    );
  });
});

test.each([
  [{ kind: 'unsupported', system: 'darwin' }, /macOS.*Linux machine/],
  [
    { kind: 'fails', program: '/usr/bin/bwrap', error: 'no', hasAppArmor: true },
    /apparmor_parser -r \S+bwrap-userns-restrict`\."/,
  ],
  [{ kind: 'fails', program: '/opt/bwrap', error: 'no', hasAppArmor: true }, /covers only \/usr\/bin\/bwrap/],
  [{ kind: 'fails', program: '/usr/bin/bwrap', error: 'no', hasAppArmor: false }, /max_user_namespaces/],
] as const)('%j is a failure only if a sandbox is asked for', (trial, fix) => {
  expect(diagnosisOfTrial(trial, false).level).not.toBe('failure');
  expect(diagnosisOfTrial(trial, true).level).toBe('failure');
  expect(JSON.stringify(diagnosisOfTrial(trial, true))).toMatch(fix);
});
