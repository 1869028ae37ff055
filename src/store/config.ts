// The user's own defaults, for every repository. The graph and flags override them.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { badInput, hasCode } from '../errors';
import { agentSettings, agentsSchema, programOf } from '../graph/agent-schema';
import { AGENT_NAMES, type AgentName, type AgentSpec, type Graph, MAX_FALLBACKS } from '../graph/model';
import { describeProblems } from '../graph/problems';
import { sandboxSchema } from '../graph/sandbox-schema';
import { notifySchema, parseYaml } from '../graph/schema';
import { configFile } from '../os/paths';
import { readText, whyUnreadable } from '../os/read-text';
import { identityOf } from '../policy/agents';

type AgentDefaults = Omit<AgentSpec, 'use'>;

export interface Config {
  agents: Graph['agents'] & Partial<Record<AgentName, AgentDefaults>>;
  notify?: string;
  sandbox?: Graph['sandbox'];
}

const defaultsSchema = agentSettings
  .omit({ use: true })
  .transform(({ command, ...rest }): AgentDefaults => ({
    ...rest,
    ...(command && { command: programOf(command) }),
  }))
  .optional();

const configSchema = z.strictObject({
  agents: agentsSchema.extend(Object.fromEntries(AGENT_NAMES.map((name) => [name, defaultsSchema]))).optional(),
  notify: notifySchema.optional(),
  sandbox: sandboxSchema.optional(),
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

/** An agent of the config as a plan stores it. Its `env` may hold keys, so that stays in the file, at `place`. */
const stored = ({ env, fallback, ...spec }: AgentSpec, place: string): AgentSpec => ({
  ...spec,
  ...(fallback && { fallback: stored(fallback, `${place}.fallback`) }),
  ...(env && { envOf: place }),
});

export function agentFor(role: keyof Graph['agents'], { agents }: Config): AgentSpec | undefined {
  return agents[role] && stored(agents[role], role);
}

function agentAt(place: string, { agents }: Config): Partial<AgentSpec> | undefined {
  const [key, ...fallbacks] = place.split('.');
  return fallbacks.reduce<Partial<AgentSpec> | undefined>(
    (spec) => spec?.fallback,
    agents[key as keyof Config['agents']],
  );
}

/** Adds the fallbacks that the config gives to a kind of agent. An agent that is in the chain already is passed over. */
export function withFallbacks(first: AgentSpec, config: Config): AgentSpec {
  const chain = new Map<string, AgentSpec>();
  // Each kind's default is followed once, so that defaults which name each other come to an end.
  const followed = new Set<AgentName>();
  for (let next: AgentSpec | undefined = first; next;) {
    const current: AgentSpec = next;
    const { fallback, ...spec } = current;
    if (!chain.has(identityOf(spec))) chain.set(identityOf(spec), spec);
    const byDefault = followed.has(spec.use) ? undefined : config.agents[spec.use]?.fallback;
    if (!fallback) followed.add(spec.use);
    next = fallback ?? (byDefault && stored(byDefault, `${spec.use}.fallback`));
  }
  const agents = [...chain.values()];
  if (agents.length > 1 + MAX_FALLBACKS) {
    const names = agents.map(({ use }) => use).join(', ');
    throw badInput(
      `With those in config.yaml, ${first.use} has more than ${MAX_FALLBACKS} fallbacks: ${names}. Remove a \`fallback\` there or in the graph.`,
    );
  }
  return agents.reduceRight((fallback, spec) => ({ ...spec, fallback }));
}

/** `models` and `env` are merged key by key. Any other key of the spec replaces its default whole. */
export function withDefaults({ envOf, ...spec }: AgentSpec, config: Config): AgentSpec {
  const defaults = config.agents[spec.use];
  const inRole = envOf === undefined ? undefined : agentAt(envOf, config);
  const env = { ...defaults?.env, ...(inRole?.use === spec.use && inRole.env), ...spec.env };
  return {
    ...defaults,
    ...spec,
    ...(defaults?.models && { models: { ...defaults.models, ...spec.models } }),
    ...(Object.keys(env).length > 0 && { env }),
  };
}
