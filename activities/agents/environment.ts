import type { AgentSpec } from '../../src/graph/model';
import type { Env } from './adapter';
import { ADAPTERS } from './registry';

const NESTING_MARKERS = new Set(Object.values(ADAPTERS).flatMap((adapter) => adapter.nestingMarkers ?? []));

/** execgraph may itself be started by an agent, and one that finds its own markers refuses to start or hangs. */
export const agentEnv = (spec: AgentSpec, inherited: Env): Env => ({
  ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !NESTING_MARKERS.has(name))),
  ...spec.env,
});
