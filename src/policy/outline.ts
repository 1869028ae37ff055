// All that workflows know of a plan: ids, edges, locks and hashes, never its prose or its commands.
import type { Authority, Budget, Footprint, GraphNode, Review, Strategy, Tier } from '../graph/model';
import type { Inheritance } from './plan';

export interface Outline {
  run: string;
  /** The hash of the stored plan. */
  plan: string;
  project: string;
  workflowId: string;
  ui: string | null;
  base: string;
  /** Where the whole change starts: `base`, or the first run's base if this run continues others. */
  origin: string;
  /** Other people's commits between the origin and the base. */
  adopted?: string[];
  strategy: Strategy;
  authority: Authority;
  rules: Rules;
  budget: Budget;
  /** Absent from the outlines of older releases, in whose runs each call gets all that is left of the budget. */
  sharesBudget?: true;
  allowRedBase: boolean;
  /** A hash of the setup and the whole-tree checks; null when there are none. */
  checksHash: string | null;
  /** For a run that hosts share: how long one may be silent before its work moves, in ms. */
  hostTimeout: number | null;
  heartbeatTimeout?: number;
  /** In the graph's order. */
  units: OutlineUnit[];
  /** Positions in `units`, every dependency before its dependents. */
  order: number[];
  phases: number;
  inherited?: Inheritance;
}

/** What a node's work needs to know of the plan as a whole. */
export interface Rules {
  reviews: Pick<Review, 'name' | 'kind'>[];
  reviewer: string;
  reviewerFallbacks?: string[];
  scope: 'gate' | 'report';
  maxFixRounds: number;
  /** Absent from the outlines of older releases, whose `final` gate calls nobody. */
  finalFixRounds?: number;
  hasWholeTreeChecks: boolean;
  /** Whether the graph has `commits.check`. */
  checksMessages?: true;
  unattended: boolean;
}

export interface OutlineUnit {
  id: string;
  members: Member[];
  state: GraphNode['state'];
  /** Positions in `units`. */
  dependsOn: number[];
  footprint: Footprint;
  priority: number;
  /** Counted from 1; null when there was nothing left to do. */
  phase: number | null;
  needsActivation: boolean;
  /** A run added it to the plan. */
  added?: true;
  hasChecks: boolean;
  hasManualChecks: boolean;
}

/** An agent's name in the run, and the names of those that take its calls while it is held back. */
export interface AgentChain {
  agent: string;
  fallbacks?: string[];
}

export const agentsIn = ({ agent, fallbacks = [] }: AgentChain): string[] => [agent, ...fallbacks];

export const reviewerChain = ({ reviewer, reviewerFallbacks }: Rules): AgentChain => ({
  agent: reviewer,
  fallbacks: reviewerFallbacks,
});

interface Member extends AgentChain {
  id: string;
  /** Its position in the graph. */
  place: number;
  /** The hash of `substanceOf` the node, by which a replan tells whether it changed. */
  hash: string;
  tier: Tier;
}

export const isReadOnly = (unit: OutlineUnit): boolean => unit.footprint.writes === 'nothing';

/** An element that must exist: anything else is a bug, not a case to handle. */
export function itemAt<T>(items: readonly T[], position: number): T {
  const item = items[position];
  if (item === undefined) throw new RangeError(`Nothing at position ${position}`);
  return item;
}

export const phaseWorkflowId = (runWorkflowId: string, phase: number): string => `${runWorkflowId}/phase/${phase}`;
