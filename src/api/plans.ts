// From a graph to the plan that a run stores: agents chosen, context files read, the analysis made.
import { defaultAgent } from '../agents/registry';
import { badInput, failed, isUserError } from '../errors';
import { readCheckoutFile } from '../git/checkout';
import { analyse, type Analysis } from '../graph/analysis';
import { AGENT_NAMES, type AgentName, type AgentSpec, type Graph, withStates } from '../graph/model';
import { type Forecast, forecastOf } from '../policy/forecast';
import type { Plan, RunOptions } from '../policy/plan';
import type { Status } from '../policy/status';
import { agentFor, type Config, loadConfig, withFallbacks } from '../store/config';
import { openRepository } from '../store/repository';
import { earlierRuns } from './forecast';
import { requireWithinConfig } from './sandbox';

/** A plan, before it belongs to a run. */
export type PlanDraft = Pick<Plan, 'graph' | 'contextFiles' | 'analysis' | 'agents' | 'options'>;

const MAX_PATH_LENGTH = 1024;

/** A flag outranks the graph, which outranks the user's config, which outranks what is found on PATH. */
export function chooseAgents(written: Graph['agents'], config: Config, flag?: AgentName): Plan['agents'] {
  const preferred = written.implementer ?? agentFor('implementer', config);
  const use = flag ?? preferred?.use ?? defaultAgent(process.env);
  if (use === undefined) {
    const names = AGENT_NAMES.filter((name) => name !== 'acp' && name !== 'command').join(', ');
    throw failed(
      `No coding agent was found on PATH. Install one of ${names}, or set \`agents.implementer\` in the graph.`,
    );
  }
  const implementer: AgentSpec = preferred?.use === use ? preferred : { use };
  const reviewer = written.reviewer ?? agentFor('reviewer', config) ?? implementer;
  return { implementer: withFallbacks(implementer, config), reviewer: withFallbacks(reviewer, config) };
}

const withNodeFallbacks = (graph: Graph, config: Config): Graph => ({
  ...graph,
  nodes: graph.nodes.map((node) => (node.agent ? { ...node, agent: withFallbacks(node.agent, config) } : node)),
});

/** A done node keeps the text that it was given, whatever has become of the file since. */
export async function withContextFiles(
  graph: Graph,
  root: string,
  done: ReadonlySet<string>,
  old?: Plan,
): Promise<Pick<Plan, 'graph' | 'contextFiles'>> {
  const read = async (text: string | undefined): Promise<string | undefined> => {
    const mayBePath = text !== undefined && text.length <= MAX_PATH_LENGTH && !text.trim().includes('\n');
    return mayBePath ? readCheckoutFile(root, text.trim()) : undefined;
  };
  const wasFile = new Set(old?.contextFiles.map((file) => JSON.stringify(file)));
  const oldFiles = new Map(old?.contextFiles.map((file) => [JSON.stringify([file.node, file.key]), file]));
  const oldNodes = new Map(old?.graph.nodes.map((node) => [node.id, node]));
  const contextFiles: Plan['contextFiles'] = [];
  const nodes = graph.nodes.map((node) => ({ ...node }));
  for (const node of nodes) {
    for (const key of ['contextPacket', 'executionContract'] as const) {
      const file = { node: node.id, key, path: node[key] ?? '' };
      const settled = done.has(node.id) && wasFile.has(JSON.stringify(file));
      // A stored graph has the text in place of the path.
      const stored = node[key] === oldNodes.get(node.id)?.[key] && oldFiles.get(JSON.stringify([node.id, key]));
      if (stored) {
        contextFiles.push(stored);
        continue;
      }
      const text = settled ? oldNodes.get(node.id)?.[key] : await read(node[key]);
      if (text === undefined) continue;
      contextFiles.push(file);
      node[key] = text;
    }
  }
  const context = (await read(graph.project.context)) ?? graph.project.context;
  return { graph: { ...graph, project: { ...graph.project, context }, nodes }, contextFiles };
}

/** The analysis is of what is left to do, so it leaves out the nodes that are `done` already. */
export async function draftPlan(
  graph: Graph,
  root: string,
  options: RunOptions,
  done: ReadonlySet<string>,
  old?: Plan,
): Promise<PlanDraft> {
  if (options.agent !== undefined && !AGENT_NAMES.includes(options.agent)) {
    throw badInput(`There is no agent "${options.agent}". The agents are ${AGENT_NAMES.join(', ')}.`);
  }
  await requireWithinConfig(graph, root);
  const config = await loadConfig();
  return {
    analysis: analyse(withStates(graph, 'done', done), options),
    ...(await withContextFiles(withNodeFallbacks(graph, config), root, done, old)),
    agents: chooseAgents(graph.agents, config, options.agent),
    // If the config is gone later, or another host has none, the run stays confined.
    options: config.sandbox ? { ...options, sandbox: true } : options,
  };
}

/** For the repository and the implementer that `run` would have here. Where `run` could not start, only the calls. */
export async function forecastPlan(graph: Graph, analysis: Analysis, cwd?: string): Promise<Forecast> {
  const found = async (): Promise<Status[]> =>
    earlierRuns(await openRepository(cwd), chooseAgents(graph.agents, await loadConfig()).implementer.use);
  return forecastOf(
    analysis,
    await found().catch((error: unknown) => {
      if (isUserError(error)) return [];
      throw error;
    }),
  );
}
