// What Claude Code needs in execgraph's sandbox.
import { join } from 'node:path';
import { isObject, tryParseJson, valueAt } from '../../text/json';
import type { Env, SandboxNeeds } from '../adapter';
import { homeOf, readSettings, settingsIn } from '../settings';

const SETTINGS = /^(skills|agents|commands|rules|hooks|scripts|plugins|output-styles|settings\.json)$/;
const ANTHROPIC = ['api.anthropic.com', 'console.anthropic.com', 'platform.claude.com', 'claude.ai'];
/** The rest of that file is about other projects, and MCP servers' keys. */
const OF_THE_LOGIN = /^(oauthAccount|primaryApiKey|customApiKeyResponses|userID|hasCompletedOnboarding|theme)$/;

function cloudOf(env: Env): { hosts: string[]; variables?: RegExp } {
  if (env.CLAUDE_CODE_USE_BEDROCK) {
    const region = env.AWS_REGION || 'us-east-1';
    return {
      hosts: ['bedrock', 'bedrock-runtime', 'sts'].map((name) => `${name}.${region}.amazonaws.com`),
      variables: /^AWS_/,
    };
  }
  if (env.CLAUDE_CODE_USE_VERTEX) {
    const names = ['oauth2', 'aiplatform', `${env.CLOUD_ML_REGION}-aiplatform`];
    return { hosts: names.map((name) => `${name}.googleapis.com`), variables: /^GOOGLE_APPLICATION_CREDENTIALS$/ };
  }
  return { hosts: env.ANTHROPIC_FOUNDRY_RESOURCE ? [`${env.ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com`] : [] };
}

export async function sandboxNeeds({ env: shell }: { env: Env }): Promise<SandboxNeeds> {
  const folder = shell.CLAUDE_CONFIG_DIR || join(homeOf(shell), '.claude');
  const read = async (file: string): Promise<unknown> => tryParseJson(await readSettings(file));
  const [settings, state] = await Promise.all([
    read(join(folder, 'settings.json')),
    read(join(shell.CLAUDE_CONFIG_DIR || homeOf(shell), '.claude.json')),
  ]);
  const given = valueAt(settings, 'env');
  const env = { ...shell, ...(isObject(given) && (given as Env)) };
  const cloud = cloudOf(env);
  const urls = Object.entries(env).flatMap(([name, url]) => (/^ANTHROPIC_\w*BASE_URL$/.test(name) ? String(url) : []));
  const login = Object.entries(isObject(state) ? state : {}).filter(([key]) => OF_THE_LOGIN.test(key));
  return {
    folders: [folder],
    settings: settingsIn(folder, SETTINGS),
    logins: [join(folder, '.credentials.json')],
    files: { [join(folder, '.claude.json')]: JSON.stringify(Object.fromEntries(login)) },
    // With the first, it keeps `.claude.json` in that folder, where no other job sees it.
    env: { CLAUDE_CONFIG_DIR: folder, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    isOwnVariable: (name) => /^(ANTHROPIC|CLAUDE)_/.test(name) || (cloud.variables?.test(name) ?? false),
    provider: [...ANTHROPIC, ...cloud.hosts, ...urls],
  };
}
