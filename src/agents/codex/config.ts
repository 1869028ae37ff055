// Codex's configuration, as a call finds it.
import { join } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import { textAt } from '../../text/json';
import type { AgentInvocation } from '../adapter';
import { homeOf, optionValues, readSettings } from '../settings';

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
async function layersOf({ env, args }: AgentInvocation): Promise<Layer[]> {
  const folder = env.CODEX_HOME || join(homeOf(env), '.codex');
  const names = [
    ...(args.includes('--ignore-user-config') ? [] : ['config.toml']),
    ...optionValues(args, '-p', '--profile').map((profile) => `${profile}.config.toml`),
  ];
  return Promise.all(names.map((name) => readLayer(join(folder, name))));
}

const settingOf = async (agent: AgentInvocation, ...path: string[]): Promise<string | undefined> =>
  (await layersOf(agent)).map(({ settings }) => textAt(settings, ...path)).findLast((value) => value !== undefined);

export const brokenLayerOf = async (agent: AgentInvocation): Promise<Layer | undefined> =>
  (await layersOf(agent)).find(({ badLine }) => badLine !== undefined);

/** A project's own configuration can't choose one. */
export async function providerOf(agent: AgentInvocation): Promise<string> {
  if (agent.args.includes('--oss')) return optionValues(agent.args, '--local-provider').at(-1) ?? 'oss';
  const overrides = optionValues(agent.args, '-c', '--config').join('\n');
  const given = [...overrides.matchAll(/^ *model_provider *= *["']?([\w.-]+)/gm)].at(-1)?.[1];
  return given ?? (await settingOf(agent, 'model_provider')) ?? 'openai';
}

/** Codex reads `.codex/` only in a project that the user has trusted, and it knows a project by its path. */
export async function trustFlags(agent: AgentInvocation, checkout: string | undefined): Promise<string[]> {
  const level = checkout && (await settingOf(agent, 'projects', checkout, 'trust_level'));
  return level === 'trusted' ? ['-c', `projects={${JSON.stringify(agent.cwd)}={trust_level="trusted"}}`] : [];
}
