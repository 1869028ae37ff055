/** A graph after loading: validated, with defaults filled in. Plain JSON, as a run stores it. Durations are in ms. */
export interface Graph {
  project: Project;
  policy: ExecutionPolicy;
  agents: { implementer?: AgentSpec; reviewer?: AgentSpec; planner?: AgentSpec };
  /** A shell command that gets the status on stdin. */
  notify?: string;
  workspace: { setup: Setup[]; copy: string[]; env?: Record<string, string> };
  /** Whole-tree checks: they guard every landing, and the end of the run. */
  checks: Check[];
  manualChecks: ManualCheck[];
  autofix?: Autofix[];
  /** `check` is a shell command that gets the file of a commit's message as `$1`. */
  commits?: { check?: string; signoff?: boolean };
  sandbox?: SandboxSettings | false;
  /** In the order of the file. */
  nodes: GraphNode[];
}

/** In a sandbox's `network`: every host that has a public address. */
export const PUBLIC = 'public';

/** What a sandbox lets through. Paths may start with `~/`. */
export interface SandboxSettings {
  /** Hosts, or `PUBLIC`. Empty: none. */
  network?: string[];
  ports: number[];
  read: string[];
  write: string[];
  env: string[];
}

export interface Project {
  id: string;
  outcome?: string;
  /** The path of the approved plan, and its SHA-256 when it was imported. */
  source?: string;
  sourceHash?: string;
  /** Text that every node's agent gets, or the path of a file that holds it. */
  context?: string;
  /** Empty: no boundary. */
  boundary: string[];
  protect: string[];
}

export interface ExecutionPolicy {
  /** No default here: `authorityOf` chooses it. */
  maxActiveGroups?: number;
  requireHumanActivation: boolean;
  parallelExecution: 'explicit_only' | 'allowed' | 'never';
  reviews: Review[];
  scope: 'gate' | 'report';
  maxFixRounds: number;
  /** How often the run may mend, unasked, what its final checks and review find. Default: 0. */
  finalFixRounds?: number;
  /** How many checks may run at once on one host. */
  maxConcurrentChecks?: number;
  budget: Budget;
}

export interface Budget {
  usd?: number;
  tokens?: number;
}

/** Names are unique. A built-in review is named after its kind. */
export type Review =
  | { kind: 'spec' | 'quality' | 'combined' | 'self'; name: string }
  | { kind: 'specialist'; name: string; focus: string };

export const TIERS = ['fast', 'standard', 'capable'] as const;
export type Tier = (typeof TIERS)[number];

export const AGENT_NAMES = ['claude', 'codex', 'gemini', 'opencode', 'acp', 'command'] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

export interface AgentSpec {
  use: AgentName;
  /** The program and its arguments. `command` and `acp` need it; for the others it replaces the usual program. */
  command?: string[];
  models?: Partial<Record<Tier, string>>;
  args?: string[];
  env?: Record<string, string>;
  /** How long it may print nothing. */
  silence?: number;
  /** Takes its calls while a limit, an outage or a lack of credit holds it back. */
  fallback?: AgentSpec;
  /** In a stored plan: the agent in the user's config whose `env` it gets, such as `implementer.fallback`. */
  envOf?: string;
}

export const MAX_FALLBACKS = 5;

/** The agent, then its fallbacks in order. */
export const chainOf = (spec: AgentSpec): AgentSpec[] => [spec, ...(spec.fallback ? chainOf(spec.fallback) : [])];

export interface Setup {
  run: string;
  /** Skipped while these are absent, and run again when they change. Empty: once per workspace. */
  inputs: string[];
  timeout?: number;
  resources?: string[];
}

export interface Check {
  run: string;
  /** Defaults to the command. */
  name: string;
  timeout?: number;
  stage?: number;
  resources: string[];
}

/** A command that runs on an agent's work before that is committed. */
export interface Autofix {
  run: string;
  timeout?: number;
}

export interface ManualCheck {
  manual: string;
  when: 'landing' | 'end';
}

export interface GraphNode {
  id: string;
  title?: string;
  source?: string;
  commitMessage?: string;
  state: 'planned' | 'done' | 'cut';
  dependsOn: string[];
  /** Those of `dependsOn` that come only from the order in which the plan lists its tasks. A run ignores it. */
  assumedOrder?: string[];
  goalCondition: string;
  contextPacket?: string;
  executionContract?: string;
  /** Empty: a writing node may write anywhere. */
  files: string[];
  reads: string[];
  resources: string[];
  access: 'write' | 'read';
  questions: string[];
  exclusive: boolean;
  idempotent: boolean;
  landsWith?: string;
  acceptance: string[];
  returnToPlanningIf: string[];
  checks: Check[];
  manualChecks: ManualCheck[];
  autofix?: Autofix[];
  estimate?: number;
  timeout?: number;
  tier?: Tier;
  agent?: AgentSpec;
  requireHumanActivation?: boolean;
  /** Set if a run added it, so that no graph file has it. */
  added?: 'followup' | 'final_fix';
  /** Its goal quotes a forge or a check, and so is no text for a commit's message. */
  goalQuotes?: true;
}

export const withStates = (graph: Graph, state: GraphNode['state'], ids: ReadonlySet<string>): Graph => ({
  ...graph,
  nodes: graph.nodes.map((node) => (ids.has(node.id) ? { ...node, state } : node)),
});

/** What a unit touches. Two units conflict if their footprints do. */
export interface Footprint {
  /** Patterns include the lock files that their manifests imply. */
  writes: 'nothing' | 'anywhere' | string[];
  reads: string[];
  resources: string[];
  exclusive: boolean;
  idempotent: boolean;
}

/** What is scheduled and landed as one: a single node, or the nodes that `lands_with` ties together. */
export interface Unit {
  /** The id of its last member. */
  id: string;
  /** In dependency order. A done or cut node is a unit by itself. */
  members: GraphNode[];
  state: GraphNode['state'];
  /** Ids of units. */
  dependsOn: string[];
  footprint: Footprint;
}

/** The flags of `plan` and `run` that affect overlap. */
export interface OverlapFlags {
  parallel?: true | number;
  sequential?: boolean;
  optimistic?: boolean;
}

/** Who may overlap: all independent nodes, only those named in one `activate`, or none. */
export interface Authority {
  overlap: 'all' | 'named' | 'none';
  cap: number;
  optimistic: boolean;
  /** The policy or flag that decided this, as a sentence. */
  justification: string;
}

export type Strategy = 'SEQUENTIAL' | 'PARALLEL' | 'HYBRID';
