// What a supervisor is told, and what it records.
import type { ProcessId } from '../os/processes';
import type { JobLabel } from '../policy/jobs';
import type { Checksum } from '../text/checksums';
import type { Confinement } from './sandbox/model';

/** How long the children of an interrupted program have after it. */
export const CHILDREN_GRACE_MS = 1000;

export interface JobSpec {
  /** The job's key: its folder. */
  dir: string;
  argv: string[];
  cwd: string;
  /** Never written to disk. */
  env: Record<string, string>;
  stdin?: string;
  /** Only time that the machine is awake counts, here and in `silenceMs`. */
  timeoutMs: number;
  /** How long it may go without printing anything. */
  silenceMs?: number;
  /** Sends stderr into stdout. */
  mergeOutput?: boolean;
  label: JobLabel;
  confinement?: Confinement;
}

/** The record with which one supervisor claims a job. It holds all that another process needs to take over. */
export interface Claim extends Pick<JobSpec, 'label' | 'cwd' | 'timeoutMs' | 'silenceMs'> {
  supervisor: ProcessId;
  /** The name of an environment variable that marks the job's processes. */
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
