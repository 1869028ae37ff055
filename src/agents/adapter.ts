// What execgraph needs to know about one kind of agent. Adapters load no heavy library: `logs` imports them all.
import type { Tier } from '../graph/model';
import type { JobEnd } from '../jobs/job';
import type { Confinement } from '../jobs/sandbox/model';
import type { Diagnosis } from '../policy/diagnosis';
import type { AgentFailure, Usage } from '../policy/endings';
import type { Role } from '../policy/reports';

export type Access = 'write' | 'read';
export type Env = Record<string, string>;

/** `strict` is the subset that OpenAI enforces: every property is required, so an optional one may be null instead. */
export type SchemaStyle = 'plain' | 'strict';

export interface Capabilities {
  resumes: boolean;
  reportsUsd: boolean;
  reportsTokens: boolean;
}

export interface Adapter {
  /** Absent where the graph must give a `command`. */
  program?: { name: string; install: string; lowestVersion: string };
  capabilities: Capabilities;
  /** Default: `plain`. */
  schemaStyle?: SchemaStyle;
  /** How long it may print nothing, unless the graph says otherwise. */
  silenceMs?: number;
  launch(request: LaunchRequest): Launch | Promise<Launch>;
  /** Depends on the job's files alone, so that reading again after a crash gives the same answer. */
  read(output: Output): Promise<Reading>;
  /** The arguments that open a conversation in its interactive program, for `attach`. */
  interactive?(conversationId: string): string[];
  /** The lines that `logs` shows for one event. Absent if the agent's output is plain text. */
  narrate?(event: unknown): string[];
  /** Absent if nothing is known but its program. `env` is the user's, secrets included. */
  sandboxNeeds?(agent: Pick<AgentInvocation, 'env' | 'args'>): SandboxNeeds | Promise<SandboxNeeds>;
  /** Checks its login and settings for `doctor` and `run`. Makes no model request. */
  examine?(agent: AgentInvocation): Promise<Diagnosis[]>;
}

export interface SandboxNeeds {
  /** Where it keeps its conversations. It gets empty ones, so it neither reads nor changes those of other projects. */
  folders: string[];
  /** What it may read in the real ones. */
  settings: string[];
  /** Files that it may write too, to refresh a token. */
  logins: string[];
  /** Made in the sandbox, by path. */
  files?: Record<string, string>;
  env?: Env;
  isOwnVariable(name: string): boolean;
  /** Hosts and URLs, beside the URLs in its own variables. */
  provider: string[];
}

export interface LaunchRequest extends AgentInvocation {
  /** The user's checkout, of which `cwd` is a workspace. */
  checkout?: string;
  tier: Tier;
  /** The model that the agent's `models` give for the tier. */
  model?: string;
  dir: string;
  /** Absolute folders outside the workspace that it must be able to read, whatever its access, and should not write. */
  readable: string[];
  prompt: string;
  /** The report's JSON Schema. */
  schema: string;
  conversationId?: string;
  budgetUsd?: number;
}

export interface Launch {
  argv: string[];
  stdin: string;
  /** Defaults: a variable that the user has set stays as it is. */
  env?: Env;
  /** Files to put in the job's folder first, by name. */
  files?: Record<string, string>;
  /** Folders to make first, where that is possible. */
  folders?: string[];
}

export interface Output {
  role: Role;
  cwd: string;
  end: JobEnd;
  /** The lines of stdout that are JSON objects. */
  events: AsyncIterable<unknown>;
  /** The end of stderr. */
  stderr: string;
  /** The text of the file at `EXECGRAPH_REPORT`, cut a little past the limit on reports. */
  reportFile(): Promise<string | undefined>;
}

/** What an agent's output shows, before its report is validated. */
export interface Reading {
  /** Text that should hold the report. */
  report?: string;
  /** A failure that the agent itself named. */
  failure?: AgentFailure;
  /** Why its edits were refused, if all of them were. */
  editsDenied?: string;
  /** What it was not allowed to do, such as `writing .npmrc`. */
  refused?: string[];
  conversationId?: string;
  /** It could not resume the conversation, and did nothing. */
  unresumable?: boolean;
  /** What this call used. */
  spent?: Partial<Usage>;
  /** What the whole conversation has used, for an agent that counts across resumes. */
  total?: Partial<Usage>;
}

export interface AgentInvocation {
  /** The program and its leading arguments. */
  command: string[];
  args: string[];
  cwd: string;
  env: Env;
  access: Access;
  /** Present if it runs in execgraph's sandbox. */
  confinement?: Confinement;
}

/** The default for a streaming agent, which is quiet only during one model request or one command. */
export const SILENCE_MS = 30 * 60_000;
