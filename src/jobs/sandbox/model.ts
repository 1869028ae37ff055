// What a sandbox is told, and what it records.
import type { ExitReason } from '../../policy/jobs';
import type { Endpoint, NetworkRules } from '../../policy/sandbox/network';
import type { Sandbox } from '../../policy/sandbox/settings';

export type Env = Record<string, string>;

/** A path that no mount covers does not exist. Of two that cover it, the deeper one counts, or else the later. */
export type Mount =
  /** `hidden` is empty and read-only, and `temporary` is empty and in memory. */
  | { kind: 'read' | 'write' | 'hidden' | 'temporary'; path: string; isToolchain?: true }
  /** What the job writes here goes to `store`, and never to the real folder. A `cache` shows the real folder's files too. */
  | { kind: 'private' | 'cache'; path: string; store: string; isToolchain?: true };

export interface Link {
  path: string;
  target: string;
}

export interface Layout {
  mounts: Mount[];
  /** Those on the way to a mount that no mount shows. They are made inside, so that its given path still leads there. */
  links: Link[];
}

/** Temporal's server, and whatever leads to it. */
export interface Closed {
  endpoints: Endpoint[];
  /** Processes of this machine, with every port that they listen on. */
  pids: number[];
}

export interface Confinement {
  sandbox: Sandbox;
  /** Absent if it is not installed. The job then fails to start. */
  bubblewrap?: string;
  mounts: Mount[];
  /** Folders in which a job may have made links, beside those that this job can write. */
  untrusted: string[];
  /** What the job writes to its stores is dropped when it ends, where the system allows that. */
  dropsWrites: boolean;
  /** Written inside before the program starts, by path. */
  files: Record<string, string>;
  network: NetworkRules;
  closed: Closed;
  /** The user's own proxy variables. */
  upstream: Env;
  /** The names of the secrets that were kept out. */
  withheld: string[];
}

export interface Program {
  argv: string[];
  cwd: string;
  env: Env;
}

export interface ConfinedProgram extends Program {
  confinement: Confinement;
  /** The job's folder. Absent for a program that is no job. */
  dir?: string;
  /** It gets the terminal's signals, which don't reach another session by themselves. */
  isInteractive?: boolean;
}

/** What `outside.ts` reads from its stdin. */
export type OutsideInput = ConfinedProgram & { layout: Layout };

export interface SandboxRecord {
  /** Sentences for a person. */
  refusals: string[];
  /** How the program ended. Bubblewrap's own status can't tell a signal from an exit code. */
  ending?: ExitReason;
}

export type ToInside =
  | ({ kind: 'start'; ports: number[]; files: Record<string, string> } & Program)
  | { kind: 'signal'; signal: NodeJS.Signals };

/** `proxy` and `port` each come with a socket that listens on the sandbox's loopback. */
export type FromInside =
  { kind: 'proxy' } | { kind: 'port'; port: number } | { kind: 'started' } | { kind: 'ended'; ending: ExitReason };
