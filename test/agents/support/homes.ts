// A clean environment in which each real agent talks to the scripted model, with made-up keys and no telemetry.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

export const REAL_AGENTS = ['claude', 'codex', 'gemini', 'opencode'] as const;
export type RealAgent = (typeof REAL_AGENTS)[number];

export const KEY = 'made-up-key-4f9a1c07d2';

const MODULES = join(__dirname, '..', 'programs', 'node_modules');
const PLATFORM = `${process.platform}-${process.arch}`;

// The launchers of Claude Code and opencode need install scripts, so their platform packages are used directly.
const PROGRAMS: Record<RealAgent, string> = {
  claude: `@anthropic-ai/claude-code-${PLATFORM}/claude`,
  codex: '.bin/codex',
  gemini: '.bin/gemini',
  opencode: `opencode-${PLATFORM}/bin/opencode`,
};

export function put(file: string, content: string | object): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
}

const SETUPS: Record<RealAgent, (home: string, url: string) => Record<string, string>> = {
  claude: (_home, url) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    DISABLE_TELEMETRY: '1',
    DISABLE_AUTOUPDATER: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
  }),

  codex(home, url) {
    const config = `
      model_provider = "scripted"
      check_for_update_on_startup = false
      analytics.enabled = false
      feedback.enabled = false
      features = { plugins = false, apps = false, daemon_updates = false }
      [model_providers.scripted]
      name = "scripted"
      base_url = "${url}/v1"
      env_key = "CODEX_API_KEY"
      wire_api = "responses"
      request_max_retries = 0
      stream_max_retries = 0`;
    put(join(home, '.codex', 'config.toml'), config);
    return { CODEX_API_KEY: KEY };
  },

  gemini(home, url) {
    put(join(home, '.gemini', 'settings.json'), {
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
      model: { name: 'gemini-2.5-pro' },
    });
    return { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY };
  },

  opencode(home, url) {
    put(join(home, '.local/share/opencode/auth.json'), { scripted: { type: 'api', key: KEY } });
    return {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      npm_config_offline: 'true',
      npm_config_registry: url,
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        model: 'scripted/usual',
        small_model: 'scripted/usual',
        enabled_providers: ['scripted'],
        share: 'disabled',
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1` },
            models: { usual: {}, chosen: {} },
          },
        },
      }),
    };
  },
};

/** Fills `home` for these agents, and returns a whole environment whose PATH starts with their pinned programs. */
export function agentEnvironment(agents: readonly RealAgent[], home: string, modelUrl: string): Record<string, string> {
  const bin = join(home, 'bin');
  mkdirSync(bin, { recursive: true });
  // Node is linked too, since its own folder may hold this machine's agents.
  symlinkSync(process.execPath, join(bin, 'node'));
  const env = {
    HOME: home,
    PATH: [bin, '/usr/bin', '/bin'].join(delimiter),
    ...(process.env.TZ && { TZ: process.env.TZ }),
  };
  for (const agent of agents) {
    const program = join(MODULES, PROGRAMS[agent]);
    if (!existsSync(program)) throw new Error(`${program} is missing: run these tests with \`npm run test:agents\`.`);
    symlinkSync(program, join(bin, agent));
    Object.assign(env, SETUPS[agent](home, modelUrl));
  }
  return env;
}
