// Whether jobs are confined, and how far: the user's config is both the default and the most that a graph can have.
import { unique } from '../../graph/collections';
import { chainOf, type Graph, PUBLIC, type SandboxSettings } from '../../graph/model';
import { differs } from '../../text/json';
import { covers, endpointOf } from './network';

export interface Sandbox extends Required<SandboxSettings> {
  /** Present if the user's config demands the sandbox. A connection must then pass its `network` too. */
  demand?: { file: string; network: string[] };
}

export interface SandboxSources {
  graph?: SandboxSettings | false;
  config: { file: string; sandbox?: SandboxSettings | false };
  /** `--sandbox`. */
  flag?: boolean;
}

export type SandboxKey = keyof SandboxSettings;

const DEFAULTS: Required<SandboxSettings> = { network: [PUBLIC], ports: [], read: [], write: [], env: [] };

export const hasDefaults = (sandbox: Sandbox): boolean =>
  Object.entries(DEFAULTS).every(([key, value]) => !differs(sandbox[key as SandboxKey], value));

export function sandboxOf({ graph, config, flag }: SandboxSources): Sandbox | undefined {
  if (!config.sandbox) return graph || flag ? { ...DEFAULTS, ...(graph || {}) } : undefined;
  const demanded = { ...DEFAULTS, ...config.sandbox };
  const network = (graph ? graph.network : undefined) ?? demanded.network;
  return { ...demanded, network, demand: { file: config.file, network: demanded.network } };
}

export const isUnder = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);

export const expandHome = (path: string, home: string): string =>
  path.replace(/^~(?=\/)/, () => home.replace(/\/$/, ''));

/** As it is written in YAML. */
export function settingText(key: SandboxKey, values: readonly (string | number)[]): string {
  if (key === 'network' && values.every((host) => host === PUBLIC)) return `network: ${values[0] ?? 'none'}`;
  const words = values.map((value) => (/^[\w~/][\w./~@+-]*$/.test(String(value)) ? value : JSON.stringify(value)));
  return `${key}: [${words.join(', ')}]`;
}

/** Where agents' plan modes save their plans. */
const PLAN_FOLDERS = ['~/.claude/plans', '~/.cursor/plans'];

/**
 * What the graph asks for that the user's config does not give, each with its fix. `outsidePlan` is where its
 * `project.source` really is, if that is outside the repository: agents get a copy of it.
 */
export function beyondConfig(
  graph: Pick<Graph, 'sandbox' | 'notify'>,
  { file, sandbox }: SandboxSources['config'],
  { home, outsidePlan }: { home: string; outsidePlan?: string },
): string[] {
  if (!sandbox) return [];
  const given = { ...DEFAULTS, ...sandbox };
  const asked = { ...DEFAULTS, network: [], ...(graph.sandbox || {}) };
  const outside = (paths: string[], folders: string[]): string[] =>
    paths.filter((path) => !folders.some((folder) => isUnder(expandHome(folder, home), expandHome(path, home))));
  const more: [SandboxKey, (string | number)[]][] = [
    ['network', asked.network.filter((host) => !given.network.some((one) => covers(one, host)))],
    ['ports', asked.ports.filter((port) => !given.ports.includes(port))],
    ['read', outside(asked.read, [...given.read, ...given.write])],
    ['write', outside(asked.write, given.write)],
    ['env', asked.env.filter((name) => !given.env.includes(name))],
  ];
  return [
    ...(graph.sandbox === false ? ['It has `sandbox: false`. Remove that line.'] : []),
    ...more
      .filter(([, values]) => values.length > 0)
      .map(
        ([key, values]) =>
          `It asks for \`${settingText(key, values)}\`. Remove that, or allow it under \`sandbox:\` in ${file}: ${settingText(key, [...given[key], ...values])}`,
      ),
    ...outside(outsidePlan === undefined ? [] : [outsidePlan], [...given.read, ...given.write, ...PLAN_FOLDERS]).map(
      (path) =>
        `Its \`project.source\` would give agents a copy of ${path}. Move that into the repository, or allow it in ${file}: ${settingText('read', [...given.read, path])}`,
    ),
    ...(graph.notify === undefined ? [] : [`Its \`notify\` would run outside the sandbox. Move it to ${file}.`]),
  ];
}

const hostsText = (network: string[]): string =>
  network.map((host) => (host === PUBLIC ? 'the public internet' : host)).join(', ');

const listed = (lead: string, values: (string | number)[]): string[] =>
  values.length > 0 ? [`${lead} ${values.join(', ')}`] : [];

/** What a job can reach beyond its workspace, the system and the toolchains. */
export function openingsOf({ network, ports, read, write, env }: Sandbox): string[] {
  return [
    network.length > 0 ? `reach ${hostsText(network)}` : "reach no network but their agent's provider",
    ...listed(`reach this machine's ${ports.length > 1 ? 'ports' : 'port'}`, ports),
    ...listed('read', read),
    ...listed('write', write),
    ...listed('see the value of', env),
  ];
}

export const PROVIDER_URL = /_(BASE_URL|API_BASE)$/;

/** An agent gets its provider, its program and its settings, so those that a graph names are openings too. */
function openedByAgents({ agents, nodes }: Graph): string[] {
  const all = [...Object.values(agents), ...nodes.map(({ agent }) => agent)].flatMap((one) =>
    one ? chainOf(one) : [],
  );
  const variables = all.flatMap(({ env = {} }) => Object.entries(env));
  const urls = [
    ...variables.flatMap(([name, value]) => (PROVIDER_URL.test(name) ? value : [])),
    ...all.flatMap(({ args = [] }) => args.join(' ').match(/https?:\/\/[^\s"',}]+/g) ?? []),
  ];
  const hosts = urls.flatMap((url) => endpointOf(url) ?? []).map(({ host, port }) => `${host}:${port}`);
  const paths = [
    ...all.flatMap(({ command = [] }) => command.slice(0, 2)),
    ...variables.flatMap(([name, value]) => (/(_CONFIG|_CONFIG_DIR|HOME)$/.test(name) ? value : [])),
  ].filter((word) => word.startsWith('/'));
  return [...listed('reach', unique(hosts)), ...listed('read', unique(paths))];
}

/** For a person who is about to approve the graph. */
export function sandboxText(sandbox: Sandbox, graph: Graph): string {
  const copies = listed('read copies of', graph.workspace.copy).map((text) => `${text} from the checkout`);
  const ofAgents = sandbox.demand ? [] : openedByAgents(graph);
  return [
    `Sandbox${sandbox.demand ? ', as your config demands' : ''}: jobs may ${[...openingsOf(sandbox), ...copies].join('; ')}.`,
    ...(ofAgents.length > 0 ? [`The graph's agents may also ${ofAgents.join('; ')}.`] : []),
    ...(graph.notify === undefined ? [] : ["The graph's `notify` runs outside it."]),
  ].join(' ');
}
