// Claude Code's settings files, as a call finds them.
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { listAt, tryParseJson, valueAt } from '../../text/json';
import type { AgentInvocation } from '../adapter';
import { homeOf, optionValues, readSettings } from '../settings';

export interface SettingsFile {
  file: string;
  /** Undefined if it is not JSON. */
  settings: unknown;
}

const MANAGED = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

/** A company's list of MCP servers, beside which Claude Code loads no others. */
export const hasManagedServers = (): boolean => existsSync(join(MANAGED, 'managed-mcp.json'));

/** A later one outranks an earlier one. */
export async function settingsOf({ cwd, env, args }: AgentInvocation): Promise<SettingsFile[]> {
  const usual = {
    user: join(env.CLAUDE_CONFIG_DIR || join(homeOf(env), '.claude'), 'settings.json'),
    project: join(cwd, '.claude', 'settings.json'),
    local: join(cwd, '.claude', 'settings.local.json'),
  };
  const chosen = optionValues(args, '--setting-sources').at(-1);
  const files = Object.entries(usual).flatMap(([source, file]) => (chosen?.includes(source) === false ? [] : [file]));
  const parts = join(MANAGED, 'managed-settings.d');
  const managed = (await readdir(parts).catch(() => [])).filter((name) => name.endsWith('.json')).sort();
  const read = async (file: string): Promise<SettingsFile> => ({
    file,
    settings: tryParseJson((await readSettings(file)).trim() || '{}'),
  });
  const given = optionValues(args, '--settings').slice(-1);
  return Promise.all([
    ...[...new Set(files)].map(read),
    ...given.map(async (value) =>
      value.trim().startsWith('{') ? { file: '`args`', settings: tryParseJson(value) } : read(resolve(cwd, value)),
    ),
    ...[join(MANAGED, 'managed-settings.json'), ...managed.map((name) => join(parts, name))].map(read),
  ]);
}

/** Why execgraph's hook will not run in this call, if it won't. */
export function whyNoHook({ args, access }: AgentInvocation, files: SettingsFile[]): string | undefined {
  if (optionValues(args, '--settings').length > 0) return '`--settings` in its `args`';
  if (args.includes('--bare')) return '`--bare` in its `args`';
  for (const key of ['disableAllHooks', 'allowManagedHooksOnly']) {
    const last = files.findLast(({ settings }) => valueAt(settings, key) !== undefined);
    if (last && valueAt(last.settings, key) === true) return `${key} in ${last.file}`;
  }
  // The first of these hooks to answer wins, so ours could overrule the user's refusal.
  const own = files.find(({ settings }) => listAt(settings, 'hooks', 'PermissionRequest').length > 0);
  return access === 'write' && own ? `the PermissionRequest hook in ${own.file}` : undefined;
}
