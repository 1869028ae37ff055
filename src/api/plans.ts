// From a graph to the plan that a run stores: agents chosen, context files read, the analysis made.
import { defaultAgent } from '../agents/registry';
import { badInput, failed } from '../errors';
import { readCheckoutFile } from '../git/checkout';
import { analyse } from '../graph/analysis';
import { AGENT_NAMES, type AgentName, type AgentSpec, type Graph, withStates } from '../graph/model';
import type { Plan, RunOptions } from '../policy/plan';
import { agentFor, type Config, loadConfig, withFallbacks } from '../store/config';

/** A plan, before it belongs to a run. */
export type PlanDraft = Pick<Plan, 'graph' | 'contextFiles' | 'analysis' | 'agents' | 'options'>;

const MAX_PATH_LENGTH = 1024;

/** The kind of implementer that `run` would choose with no flag. */
export const likelyImplementer = async ({ agents }: Graph): Promise<AgentName | undefined> =>
  (agents.implementer ?? (await loadConfig()).agents.implementer)?.use ?? defaultAgent(process.env);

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
async function withContextFiles(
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
  const oldNodes = new Map(old?.graph.nodes.map((node) => [node.id, node]));
  const contextFiles: Plan['contextFiles'] = [];
  const nodes = graph.nodes.map((node) => ({ ...node }));
  for (const node of nodes) {
    for (const key of ['contextPacket', 'executionContract'] as const) {
      const file = { node: node.id, key, path: node[key] ?? '' };
      const settled = done.has(node.id) && wasFile.has(JSON.stringify(file));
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
  const config = await loadConfig();
  return {
    analysis: analyse(withStates(graph, 'done', done), options),
    ...(await withContextFiles(withNodeFallbacks(graph, config), root, done, old)),
    agents: chooseAgents(graph.agents, config, options.agent),
    options,
  };
}
