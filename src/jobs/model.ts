// The shapes of a job.
import type { Checksum } from '../text/checksums';
import type { ProcessId } from '../os/processes';

export interface JobSpec {
  /** The job's key: its folder. */
  dir: string;
  argv: string[];
  cwd: string;
  /** Never written to disk. */
  env: Record<string, string>;
  stdin?: string;
  /** In awake time, as is `silenceMs`. */
  timeoutMs: number;
  /** How long it may go without printing anything. */
  silenceMs?: number;
  /** Sends stderr into stdout. */
  mergeOutput?: boolean;
  label: JobLabel;
}

export interface JobLabel {
  node: string | null;
  kind: 'implement' | 'review' | 'arbitrate' | 'check' | 'setup' | 'notify';
  title: string;
  agent?: string;
  /** The id of the workflow that wants it. */
  owner: string;
  resources?: string[];
}

export type ExitReason =
  | { kind: 'exited'; code: number }
  | { kind: 'signalled'; signal: string }
  | { kind: 'timed_out' }
  | { kind: 'silent' }
  | { kind: 'stopped' }
  /** It is over, but its supervisor did not live to say how. */
  | { kind: 'lost' }
  | { kind: 'unstartable'; reason: string };

export type JobEnd = ExitReason & { startedAt: number; endedAt: number };

export interface Job {
  dir: string;
  label: JobLabel;
  startedAt: number;
  end?: JobEnd;
}

/** The record by which one supervisor makes a job its own. It holds all that another process needs to take over. */
export interface Claim extends Pick<JobSpec, 'label' | 'cwd' | 'timeoutMs' | 'silenceMs'> {
  supervisor: ProcessId;
  /** The name of an environment variable that only this job's processes have. Its supervisor's earlier jobs left none. */
  tag: string;
  startedAt: number;
  /** Of the values in its environment that could be secrets. */
  secrets: Checksum[];
}

/** What a supervisor reads from its stdin. */
export interface SupervisorInput {
  spec: JobSpec;
  tag: string;
  slotsDir: string;
}
