// The user's own defaults, for every repository. The graph and flags override them.
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { badInput, hasCode, messageOf } from '../errors';
import { AGENT_NAMES, type AgentName, type AgentSpec } from '../graph/model';
import { describeProblems } from '../graph/problems';
import { agentSchema, agentsSchema, notifySchema, parseYaml } from '../graph/schema';
import { configFile } from './paths';

type AgentDefaults = Omit<AgentSpec, 'use'>;

export interface Config {
  agents: { implementer?: AgentSpec; reviewer?: AgentSpec } & Partial<Record<AgentName, AgentDefaults>>;
  notify?: string;
}

const [, longForm] = agentSchema.in.options;
const defaultsSchema = longForm
  .omit({ use: true })
  .transform(({ command, ...rest }): AgentDefaults => ({
    ...rest,
    ...(command && { command: agentSchema.parse({ command }).command }),
  }))
  .optional();

const configSchema = z.strictObject({
  agents: agentsSchema.extend(Object.fromEntries(AGENT_NAMES.map((name) => [name, defaultsSchema]))).optional(),
  notify: notifySchema.optional(),
});

/** A missing file sets nothing. */
export async function loadConfig(): Promise<Config> {
  const file = configFile();
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return '';
    throw badInput(`Cannot read ${file}: ${messageOf(error)}. Make it a readable file, or remove it.`);
  });
  const parsed = parseYaml(text, file, configSchema);
  if (parsed.kind === 'invalid') throw badInput(describeProblems(parsed.problems));
  return { agents: {}, ...parsed.value };
}

/** `models` and `env` are merged key by key. Any other key of the spec replaces its default whole. */
export function withDefaults(spec: AgentSpec, config: Config): AgentSpec {
  const defaults = config.agents[spec.use];
  return {
    ...defaults,
    ...spec,
    ...(defaults?.models && { models: { ...defaults.models, ...spec.models } }),
    ...(defaults?.env && { env: { ...defaults.env, ...spec.env } }),
  };
}
