// Codex's configuration, as a call finds it.
import { join } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import { textAt } from '../../text/json';
import type { AgentInvocation, Env } from '../adapter';
import { homeOf, optionValues, readSettings } from '../settings';

type Invocation = Pick<AgentInvocation, 'env' | 'args'>;

const LOCAL_PROVIDERS: Record<string, number> = { oss: 11434, ollama: 11434, lmstudio: 1234 };

export const folderOf = (env: Env): string => env.CODEX_HOME || join(homeOf(env), '.codex');

interface Layer {
  file: string;
  settings?: unknown;
  /** Where it stops being TOML. The parser's message would quote the file, which may hold a key. */
  badLine?: number;
}

async function readLayer(file: string): Promise<Layer> {
  try {
    return { file, settings: parse(await readSettings(file), { integersAsBigInt: 'asNeeded' }) };
  } catch (error) {
    if (error instanceof TomlError) return { file, badLine: error.line };
    throw error;
  }
}

/** The user's files. A later one outranks an earlier one. */
async function layersOf({ env, args }: Invocation): Promise<Layer[]> {
  const folder = folderOf(env);
  const names = [
    ...(args.includes('--ignore-user-config') ? [] : ['config.toml']),
    ...optionValues(args, '-p', '--profile').map((profile) => `${profile}.config.toml`),
  ];
  return Promise.all(names.map((name) => readLayer(join(folder, name))));
}

const settingOf = async (agent: Invocation, ...path: string[]): Promise<string | undefined> =>
  (await layersOf(agent)).map(({ settings }) => textAt(settings, ...path)).findLast((value) => value !== undefined);

export const brokenLayerOf = async (agent: AgentInvocation): Promise<Layer | undefined> =>
  (await layersOf(agent)).find(({ badLine }) => badLine !== undefined);

/** A project's own configuration can't choose one. */
export async function providerOf(agent: Invocation): Promise<string> {
  if (agent.args.includes('--oss')) return optionValues(agent.args, '--local-provider').at(-1) ?? 'oss';
  const overrides = optionValues(agent.args, '-c', '--config').join('\n');
  const given = [...overrides.matchAll(/^ *model_provider *= *["']?([\w.-]+)/gm)].at(-1)?.[1];
  return given ?? (await settingOf(agent, 'model_provider')) ?? 'openai';
}

/** Where its provider is, if that is not OpenAI's usual address, and the variable that holds the key. */
export async function providerSettings(agent: Invocation): Promise<{ url?: string; key?: string }> {
  const provider = await providerOf(agent);
  const overrides = optionValues(agent.args, '-c', '--config').join('\n');
  const setting = async (name: string): Promise<string | undefined> =>
    new RegExp(`${name} *= *["']?([^\\s"',}]+)`).exec(overrides)?.[1] ??
    (await settingOf(agent, 'model_providers', provider, name));
  const local = Object.hasOwn(LOCAL_PROVIDERS, provider) ? `http://localhost:${LOCAL_PROVIDERS[provider]}` : undefined;
  const url = (await setting('base_url')) ?? local ?? (await settingOf(agent, 'openai_base_url'));
  return { url, key: await setting('env_key') };
}

/** Codex reads `.codex/` only in a project that the user has trusted, and it knows a project by its path. */
export async function trustFlags(agent: AgentInvocation, checkout: string | undefined): Promise<string[]> {
  const level = checkout && (await settingOf(agent, 'projects', checkout, 'trust_level'));
  return level === 'trusted' ? ['-c', `projects={${JSON.stringify(agent.cwd)}={trust_level="trusted"}}`] : [];
}
