import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { diagnoseNotify } from '../../src/api/notify';
import { chooseAgents } from '../../src/api/plans';
import { loadConfig, withDefaults } from '../../src/store/config';
import { configFile } from '../../src/os/paths';
import { tempDir } from '../support/repo';

beforeEach(() => {
  process.env.XDG_CONFIG_HOME = tempDir();
});

function load(text: string | Buffer, file = configFile()) {
  mkdirSync(dirname(configFile()));
  writeFileSync(file, text);
  return loadConfig();
}

test('a missing or empty file sets nothing', async () => {
  expect(await loadConfig()).toEqual({ agents: {} });
  expect(await load('# Nothing yet.\n')).toEqual({ agents: {} });
});

test('it is read as forgivingly as a graph', async () => {
  const text = `\ufeffagents:
  Reviewer: Codex
  claude: { command: npx claude, env: { RETRIES: 3 }, silence: 5m }
notify: say done`;
  expect(await load(text.replaceAll('\n', '\r\n'))).toEqual({
    agents: {
      reviewer: { use: 'codex' },
      claude: { command: ['sh', '-c', 'npx claude'], env: { RETRIES: '3' }, silence: 300_000 },
    },
    notify: 'say done',
  });
});

test('a mistake is shown with its place and its fix', async () => {
  await expect(load('agents:\n  claude:\n    model: opus\n')).rejects.toMatchObject({
    kind: 'badInput',
    message: expect.stringMatching(/config\.yaml:3:\d+: Unknown key "model"\. Did you mean "models"\?/),
  });
});

test.each(['latin1', 'utf16le'] as const)('a file saved as %s is refused, not misread', async (encoding) => {
  const mark = encoding === 'utf16le' ? '\ufeff' : '';
  await expect(load(Buffer.from(`${mark}notify: say fertig, schön`, encoding))).rejects.toThrow('Save it as UTF-8');
});

test('config.yml is not passed over in silence', async () => {
  await expect(load('notify: say done', configFile().replace(/yaml$/, 'yml'))).rejects.toThrow('Rename it');
});

test.each([
  ['echo "$EXECGRAPH_RUN" | cat', 'Set in'],
  ['if true; then cat; fi', 'Set in'],
  ['LANG=C "$HOME/tell"', 'Set in'],
  ['./tell>log', 'Set in'],
  ['~/tell me', 'Set in'],
  ['./notes', './notes is missing, or is not executable'],
  ['no-such-program hello', 'no-such-program is missing'],
  ['echo\u00a0"done"', 'no-break space'],
  ["echo it's done", /unterminated|unexpected/i],
])('the notice `%s` is checked without being run', async (command, detail) => {
  const cwd = (process.env.HOME = tempDir());
  writeFileSync(join(cwd, 'tell'), 'touch ran', { mode: 0o755 });
  writeFileSync(join(cwd, 'notes'), '');
  expect(await diagnoseNotify(command, cwd)).toMatchObject([
    { level: detail === 'Set in' ? 'ok' : 'warning', detail: expect.stringMatching(detail) },
  ]);
  expect(readdirSync(cwd).sort()).toEqual(['notes', 'tell']);
});

test('the graph overrides the defaults of its own agent', () => {
  const claude = { models: { fast: 'a', capable: 'b' }, args: ['-x'], env: { A: '1', B: '1' }, silence: 5 };
  const config = { agents: { claude } };
  expect(withDefaults({ use: 'claude', models: { fast: 'c' }, args: [], env: { B: '2' } }, config)).toEqual({
    use: 'claude',
    models: { fast: 'c', capable: 'b' },
    args: [],
    env: { A: '1', B: '2' },
    silence: 5,
  });
  expect(withDefaults({ use: 'codex' }, config)).toEqual({ use: 'codex' });
});

test("a role's `env` in the config reaches its agent, but not the stored plan", async () => {
  const config = await load('agents:\n  implementer: { use: codex, env: { KEY: secret } }\n  reviewer: codex\n');
  const agents = chooseAgents({}, config);
  expect(JSON.stringify(agents)).not.toContain('secret');
  expect([agents.implementer, agents.reviewer].map((spec) => withDefaults(spec, config).env)).toEqual([
    { KEY: 'secret' },
    undefined,
  ]);
});
