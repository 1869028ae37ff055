// Gemini CLI, by ACP.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Diagnosis } from '../policy/diagnosis';
import { acp, launchClient } from './acp/adapter';
import type { Adapter, AgentInvocation } from './adapter';
import { billedTo, homeOf, readSettings, settingsIn } from './settings';

export const gemini: Adapter = {
  ...acp,
  program: { name: 'gemini', install: 'npm install -g @google/gemini-cli', lowestVersion: '0.39.1' },
  capabilities: { ...acp.capabilities, reportsTokens: true },

  launch({ model, ...request }) {
    // In the default mode it asks before every change, and the client answers by the call's access.
    const flags = ['--acp', '--skip-trust', '--approval-mode', 'default', ...(model ? ['-m', model] : [])];
    return {
      ...launchClient(request, [...flags, ...request.readable.map((folder) => `--include-directories=${folder}`)]),
      // It loads its settings before it sees `--skip-trust`, and would pass over the project's and every `.gemini/.env`.
      env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    };
  },

  interactive: (id) => ['--resume', id],

  sandboxNeeds({ env }) {
    const folder = join(env.GEMINI_CLI_HOME || homeOf(env), '.gemini');
    const services = ['generativelanguage', 'cloudcode-pa', 'oauth2', 'www', 'aiplatform'];
    const regional = env.GOOGLE_CLOUD_LOCATION ? [`${env.GOOGLE_CLOUD_LOCATION}-aiplatform`] : [];
    return {
      folders: [folder],
      settings: settingsIn(folder, /^(settings\.json|\.env|commands|extensions|policies|skills|agents|hooks)$/),
      logins: ['oauth_creds.json', 'google_accounts.json'].map((name) => join(folder, name)),
      isOwnVariable: (name) => /^(GEMINI_|GOOGLE_(API_KEY|GEMINI_|VERTEX_|APPLICATION_CREDENTIALS))/.test(name),
      provider: [...services, ...regional].map((name) => `${name}.googleapis.com`),
    };
  },

  examine: async (agent) => [await checkLogin(agent)],
};

/** The kind of login that each variable selects where the settings select none. The first that is set wins. */
const LOGINS = {
  GOOGLE_GENAI_USE_GCA: 'oauth-personal',
  GOOGLE_GENAI_USE_VERTEXAI: 'vertex-ai',
  GEMINI_API_KEY: 'gemini-api-key',
};
const SYSTEM_SETTINGS =
  process.platform === 'darwin'
    ? '/Library/Application Support/GeminiCli/settings.json'
    : '/etc/gemini-cli/settings.json';
const ADVICE = 'Set GEMINI_API_KEY, or use Vertex AI with GOOGLE_GENAI_USE_VERTEXAI=true.';

const foldersUp = (folder: string): string[] =>
  folder === dirname(folder) ? [folder] : [folder, ...foldersUp(dirname(folder))];

/** Gemini CLI has no command that shows its login, so this reads its settings. */
async function checkLogin({ cwd, env }: AgentInvocation): Promise<Diagnosis> {
  const subject = 'login';
  const home = env.GEMINI_CLI_HOME || homeOf(env);
  const files = [
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || SYSTEM_SETTINGS,
    ...[cwd, home].map((folder) => join(folder, '.gemini', 'settings.json')),
  ];
  // The files may have comments, so they are not parsed as JSON. The first outranks the others.
  const settings = (await Promise.all(files.map(readSettings))).join('\n');
  const selected = /"selectedType"\s*:\s*"([\w-]+)"/.exec(settings)?.[1];

  // It loads the nearest such file alone.
  const dotenvFile = [...foldersUp(cwd), home]
    .flatMap((folder) => [join(folder, '.gemini', '.env'), join(folder, '.env')])
    .find(existsSync);
  const dotenv = dotenvFile ? await readSettings(dotenvFile) : '';
  const isSet = (name: string): boolean =>
    !['', 'false'].includes(
      env[name] ?? new RegExp(`^[ \\t]*(?:export +)?${name} *= *["']?([^\\s"']*)`, 'm').exec(dotenv)?.[1] ?? '',
    );

  const login = selected ?? Object.entries(LOGINS).find(([name]) => isSet(name))?.[1];
  if (!login) return { subject, level: 'failure', detail: 'Gemini CLI is not logged in.', fix: ADVICE };
  if (login === 'vertex-ai') return billedTo('your Google Cloud project, through Vertex AI');
  if (login === 'gemini-api-key') {
    if (isSet('GEMINI_API_KEY')) return billedTo('the account that GEMINI_API_KEY selects');
    return {
      subject,
      level: 'warning',
      detail: 'GEMINI_API_KEY is not set, so it needs a key that it has stored.',
      fix: ADVICE,
    };
  }
  // A company's licence comes with a project.
  if (login !== 'oauth-personal' || isSet('GOOGLE_CLOUD_PROJECT') || isSet('GOOGLE_CLOUD_PROJECT_ID'))
    return billedTo(`your Google login (${login})`);
  const detail =
    'It uses a Google login with no Cloud project, and Google no longer serves personal accounts through Gemini CLI.';
  return { subject, level: 'warning', detail, fix: `${ADVICE} Then choose that with /auth in \`gemini\`.` };
}
