// opencode, by ACP.
import { join, relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { probe } from '../jobs/sandbox/probe';
import type { Diagnosis } from '../policy/diagnosis';
import { acp, launchClient } from './acp/adapter';
import type { Adapter, AgentInvocation, Env, LaunchRequest, SandboxNeeds } from './adapter';
import { billedTo, homeOf, readSettings, settingsIn } from './settings';

// opencode does not ask for permission, and ends its turn if a request is refused, so a read-only call gets rules.
// The last rule that matches wins.
const readOnly = (readable: string[]): string =>
  JSON.stringify({
    edit: 'deny',
    bash: {
      '*': 'deny',
      ...Object.fromEntries(['diff', 'log', 'show', 'status', 'blame'].map((verb) => [`git ${verb} *`, 'allow'])),
      '*>*': 'deny',
      '* --ou*': 'deny',
    },
    external_directory: { '*': 'deny', ...Object.fromEntries(readable.map((folder) => [`${folder}/*`, 'allow'])) },
  });

/** It matches an edit by its path from the workspace. */
const keepingUnedited = (readable: string[], cwd: string): string =>
  JSON.stringify({ edit: Object.fromEntries(readable.map((folder) => [`${relative(cwd, folder)}/*`, 'deny'])) });

function permissionsOf({ access, readable, cwd }: LaunchRequest): Env | undefined {
  if (access === 'read') return { OPENCODE_PERMISSION: readOnly(readable) };
  return readable.length > 0 ? { OPENCODE_PERMISSION: keepingUnedited(readable, cwd) } : undefined;
}

export const opencode: Adapter = {
  ...acp,
  program: { name: 'opencode', install: 'npm install -g opencode-ai', lowestVersion: '1.15.0' },

  launch: (request) => ({ ...launchClient(request, ['acp', '--pure']), env: permissionsOf(request) }),

  // It reports the tokens of its last request alone, and too few is worse than unknown.
  read: async (output) => ({ ...(await acp.read(output)), spent: undefined }),

  interactive: (id) => ['--session', id],

  sandboxNeeds,

  examine: async (agent) => [await checkLogin(agent)],
};

/** It can use any provider. These are the usual ones, and its config names the others. */
const PROVIDERS = [
  ...['opencode.ai', 'models.dev', 'api.anthropic.com', 'api.openai.com', 'auth.openai.com', 'chatgpt.com'],
  ...['openrouter.ai', 'generativelanguage.googleapis.com', 'api.githubcopilot.com'],
];

async function sandboxNeeds({ env }: { env: Env }): Promise<SandboxNeeds> {
  const config = join(env.XDG_CONFIG_HOME || join(homeOf(env), '.config'), 'opencode');
  const data = join(env.XDG_DATA_HOME || join(homeOf(env), '.local/share'), 'opencode');
  const own = settingsIn(config, /^((agent|command|skill|tool)s?|(opencode|config)\.jsonc?)$/);
  const settings = env.OPENCODE_CONFIG ? [...own, env.OPENCODE_CONFIG] : own;
  // The files may have comments, so they are not parsed as JSON.
  const files = await Promise.all(settings.filter((file) => /\.jsonc?$/.test(file)).map(readSettings));
  const text = [...files, env.OPENCODE_CONFIG_CONTENT].join('\n');
  const found = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, value = '']) => value);
  const named = found(/\{env:(\w+)\}/g);
  return {
    folders: [config, data],
    settings,
    logins: [join(data, 'auth.json')],
    isOwnVariable: (name) => /^(OPENCODE|ANTHROPIC|OPENAI|OPENROUTER|GEMINI)_/.test(name) || named.includes(name),
    provider: [...PROVIDERS, ...found(/"baseURL"\s*:\s*"([^"]+)"/g)],
  };
}

/** Its own config may name a provider with a key, so finding no login is only a warning. */
async function checkLogin(agent: AgentInvocation): Promise<Diagnosis> {
  const listing = stripVTControlCharacters((await probe(agent, 'auth', 'list')).stdout);
  const logins = Array.from(
    listing.matchAll(/^[●•] +(.+) (\S+)$/gm),
    ([, provider, source]) => `${provider} (${source})`,
  );
  if (logins.length > 0) return billedTo(`its model's provider. It has logins for ${logins.join(', ')}`);
  const detail = 'It lists no login, so only free models and providers in its own config will answer.';
  return { subject: 'login', level: 'warning', detail, fix: 'Run `opencode auth login`.' };
}
