// Gemini CLI, by ACP.
import { join } from 'node:path';
import type { Diagnosis } from '../policy/diagnosis';
import { acp, launchClient } from './acp/adapter';
import type { Adapter, AgentInvocation } from './adapter';
import { billedTo, homeOf, readSettings } from './settings';

export const gemini: Adapter = {
  ...acp,
  program: { name: 'gemini', install: 'npm install -g @google/gemini-cli' },
  capabilities: { ...acp.capabilities, reportsTokens: true },

  launch({ model, ...request }) {
    // In the default mode it asks before every change, and the client answers by the call's access.
    const flags = ['--acp', '--skip-trust', '--approval-mode', 'default', ...(model ? ['-m', model] : [])];
    return launchClient(request, [...flags, ...request.readable.map((folder) => `--include-directories=${folder}`)]);
  },

  examine: async (agent) => [await checkLogin(agent)],
};

const LOGIN_VARIABLES = ['GEMINI_API_KEY', 'GOOGLE_GENAI_USE_VERTEXAI', 'GOOGLE_GENAI_USE_GCA'];

/** Gemini CLI has no command that shows its login, so this reads its settings. */
async function checkLogin({ env }: AgentInvocation): Promise<Diagnosis> {
  const subject = 'login';
  const folder = join(env.GEMINI_CLI_HOME || homeOf(env), '.gemini');
  // The file may have comments, so it is not parsed as JSON.
  const chosen = /"selectedType"\s*:\s*"([\w-]+)"/.exec(await readSettings(join(folder, 'settings.json')))?.[1];
  if (chosen && chosen !== 'gemini-api-key') return billedTo(`your Google login (${chosen})`);
  const dotenv = await readSettings(join(folder, '.env'));
  const variable = LOGIN_VARIABLES.find((name) => env[name] || dotenv.includes(name));
  if (variable) return billedTo(`the account that ${variable} selects`);
  const fix = 'Run `gemini` once to log in, or set GEMINI_API_KEY.';
  return chosen
    ? { subject, level: 'warning', detail: 'GEMINI_API_KEY is not set, so it needs a key that it has stored.', fix }
    : { subject, level: 'failure', detail: 'Gemini CLI is not logged in.', fix };
}
