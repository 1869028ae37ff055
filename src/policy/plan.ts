import type { Analysis } from '../graph/analysis';
import type { AgentName, AgentSpec, Budget, Graph, GraphNode, OverlapFlags } from '../graph/model';
import type { Finding, Handover } from './account';
import type { MessageStatus, Status } from './status';

/** What `run` and `replan` store in the repository. Workers take their commands from this and from nothing else. */
export interface Plan {
  format: 1 | 2;
  run: string;
  workflowId: string;
  /** Where a person sees the run in Temporal's UI. */
  ui: string | null;
  base: string;
  /** Absent from the plans of older releases. */
  pinned?: PinnedRefs;
  /** How long a worker may miss its heartbeats, in ms. Absent on the embedded server, where they are free. */
  heartbeatTimeout?: number;
  /** With the text of every context file in place of its path. */
  graph: Graph;
  /** The file of the latest `replan`, from the root of the repository. It outranks the one in the run's record. */
  graphFile?: string;
  contextFiles: { node: string; key: 'contextPacket' | 'executionContract'; path: string }[];
  /** The approved plan and the specs that go with it, of which agents get a copy. */
  documents?: PlanDocument[];
  analysis: Analysis;
  agents: { implementer: AgentSpec; reviewer: AgentSpec };
  options: RunOptions;
  /** What the run takes over from the ended run that it continues. */
  inherited?: Inheritance;
}

export interface PlanDocument {
  /** As the graph names it, or from the root of the repository. */
  path: string;
  /** Its place in the folder of copies. */
  copy: string;
  text: string;
}

/** The branches and tags that every workspace of a run has, as they were when it started. */
export interface PinnedRefs {
  /** By full name: a commit, or the object of an annotated tag. */
  refs: Record<string, string>;
  /** The full name of the ref that `origin/HEAD` stands for. */
  originHead?: string;
}

export interface RunOptions extends OverlapFlags {
  /** Activates every node, and answers nothing else. */
  yes?: boolean;
  /** Agents make and record the most reversible assumption rather than ask. */
  unattended?: boolean;
  allowRedBase?: boolean;
  /** Confines jobs, whatever the graph says. It is also stored if the user's config demanded that. */
  sandbox?: boolean;
  /** These two override the graph. */
  agent?: AgentName;
  budget?: Budget;
  /** The git remote through which hosts share the run, and how long one may be silent, in ms. */
  remote?: string;
  hostTimeout?: number;
}

export interface Redo {
  node: string;
  text: string;
  /** Whether an earlier run has changed the node's work since, so that it only has to be finished. */
  isBegun?: boolean;
}

export interface Inheritance {
  from: string;
  /** What a person asked for, if `followup` or `redo` started the run. `node` is the one that is added, or done again. */
  request?: { action: 'followup' | 'redo'; node: string; text: string; by: string };
  /** The `redo` that the earlier run ended in the middle of. */
  redo?: Redo;
  /** Nodes that people cut in earlier runs. They stay cut, also after a run whose graph lacks them. */
  cut?: string[];
  /** The base of the earlier work, if this run's base holds that work. */
  origin?: string;
  /** Commits under the base that other people pushed to the pull request's branch. */
  adopted?: string[];
  /** Nodes that need nothing more. */
  done: { id: string; commit: string | null }[];
  /** Commits to continue from: unfinished work or, from a `sync` or a `redo`, finished work that only has to land again. */
  work: { id: string; base: string; commit: string; conflicts: string[]; finished: boolean }[];
  /** What was said about the nodes that are not done, and the findings that were left open. */
  handovers?: (Handover & { id: string; findings: Finding[] })[];
  /** The standing notes, and the messages that no implementer had heard. */
  messages?: MessageStatus[];
}

/** The `redo` that the run carries out, or goes on with. */
export const redoOf = ({ request, redo }: Inheritance): Redo | undefined =>
  request?.action === 'redo' ? request : redo;

export const isConfined = ({ graph, options }: Pick<Plan, 'graph' | 'options'>): boolean =>
  Boolean(graph.sandbox || options.sandbox);

export const originOf = ({ base, inherited }: Plan): string => inherited?.origin ?? base;

/** The same, from a status or a report, which leave it out where it is the base. */
export const originIn = ({ base, origin }: Pick<Status, 'base' | 'origin'>): string => origin ?? base;

/** Whether the node's work was finished in an earlier run, and only has to land again. */
export const landsAgain = ({ inherited }: Plan, node: string): boolean =>
  inherited?.work.some(({ id, finished }) => id === node && finished) ?? false;

/** A node that has landed before was activated then. */
export const needsActivation = (plan: Plan, members: GraphNode[]): boolean =>
  !plan.options.yes &&
  members.some((node) => node.requireHumanActivation ?? plan.graph.policy.requireHumanActivation) &&
  !members.some(({ id }) => landsAgain(plan, id) || plan.inherited?.redo?.node === id);

/** A hosted Temporal bills each heartbeat. A lost host is noticed by them, so a short `hostTimeout` needs more. */
export const externalHeartbeatTimeout = ({ hostTimeout = Infinity }: RunOptions): number =>
  Math.max(3000, Math.min(20_000, hostTimeout));
