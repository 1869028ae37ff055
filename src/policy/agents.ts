// Each configured agent has a name in its run. Holds and conversations go by that name, not by the kind of agent.
import { type AgentSpec, chainOf } from '../graph/model';
import type { Plan } from './plan';

/** Equal for two agents that reach the same provider in the same way, and so meet its limits together. */
export const identityOf = ({ use, command, models = {}, args, env = {}, envOf }: AgentSpec): string =>
  JSON.stringify([use, command, Object.entries(models).sort(), args, Object.entries(env).sort(), envOf]);

/** The first agent of a kind is named after it, and a later one after its place too, as in `claude (reviewer)`. */
export function agentNames({ agents, graph }: Pick<Plan, 'agents' | 'graph'>): (spec: AgentSpec) => string {
  const names = new Map<string, string>();
  const taken = new Set<string>();
  const places: [string, AgentSpec | undefined][] = [
    ['', agents.implementer],
    ['reviewer', agents.reviewer],
    ...graph.nodes.map(({ id, agent }): [string, AgentSpec | undefined] => [`node ${id}`, agent]),
  ];
  for (const [place, first] of places) {
    for (const [position, spec] of (first ? chainOf(first) : []).entries()) {
      if (names.has(identityOf(spec))) continue;
      const where = [place, position > 0 && 'fallback', position > 1 && position].filter(Boolean).join(' ');
      const name = taken.has(spec.use) ? `${spec.use} (${where})` : spec.use;
      names.set(identityOf(spec), name);
      taken.add(name);
    }
  }
  return (spec) => names.get(identityOf(spec)) ?? spec.use;
}
