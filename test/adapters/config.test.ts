import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { loadConfig, withDefaults } from '../../src/services/config';
import { configFile } from '../../src/services/paths';
import { tempDir } from '../support/repo';

beforeEach(() => {
  process.env.XDG_CONFIG_HOME = tempDir();
});

function load(text: string) {
  mkdirSync(dirname(configFile()));
  writeFileSync(configFile(), text);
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
