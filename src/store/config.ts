// The user's own defaults, for every repository. The graph and flags override them.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { badInput, hasCode } from '../errors';
import { AGENT_NAMES, type AgentName, type AgentSpec, type Graph } from '../graph/model';
import { describeProblems } from '../graph/problems';
import { agentSchema, agentsSchema, notifySchema, parseYaml } from '../graph/schema';
import { configFile } from '../os/paths';
import { readText, whyUnreadable } from '../os/read-text';

type AgentDefaults = Omit<AgentSpec, 'use'>;

export interface Config {
  agents: Graph['agents'] & Partial<Record<AgentName, AgentDefaults>>;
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

/** A missing file sets nothing. A worker passes the run's environment, so that it reads the file that `run` did. */
export async function loadConfig(env = process.env): Promise<Config> {
  const file = configFile(env);
  const text = await readText(file).catch((error: unknown) => {
    if (hasCode(error, 'EISDIR')) throw badInput(`${file} is a folder. Make it a file, or remove it.`);
    if (!hasCode(error, 'ENOENT', 'ENOTDIR')) throw badInput(`Cannot read ${file}: ${whyUnreadable(error)}`);
    const misnamed = file.replace(/yaml$/, 'yml');
    if (existsSync(misnamed)) throw badInput(`${misnamed} is not read. Rename it to config.yaml.`);
    return '';
  });
  const parsed = parseYaml(text, file, configSchema);
  if (parsed.kind === 'invalid') throw badInput(describeProblems(parsed.problems));
  return { agents: {}, ...parsed.value };
}

/** The config's agent for a role, as a plan stores it. Its `env` may hold keys, so that stays in the file. */
export function agentFor(role: keyof Graph['agents'], { agents }: Config): AgentSpec | undefined {
  if (!agents[role]) return undefined;
  const { env, ...spec } = agents[role];
  return env ? { ...spec, envOf: role } : spec;
}

/** `models` and `env` are merged key by key. Any other key of the spec replaces its default whole. */
export function withDefaults({ envOf, ...spec }: AgentSpec, config: Config): AgentSpec {
  const defaults = config.agents[spec.use];
  const inRole = envOf && config.agents[envOf];
  const env = { ...defaults?.env, ...(inRole?.use === spec.use && inRole.env), ...spec.env };
  return {
    ...defaults,
    ...spec,
    ...(defaults?.models && { models: { ...defaults.models, ...spec.models } }),
    ...(Object.keys(env).length > 0 && { env }),
  };
}
