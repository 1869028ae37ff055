// A job as readers see it. src/jobs runs it.

export interface JobLabel {
  node: string | null;
  kind: 'implement' | 'review' | 'arbitrate' | 'plan' | 'check' | 'setup' | 'autofix' | 'notify';
  title: string;
  agent?: string;
  /** The id of the workflow that asked for it. */
  owner: string;
  /** Only for a job of the released build, which has no lock on disk. */
  resources?: string[];
}

export type ExitReason =
  | { kind: 'exited'; code: number }
  | { kind: 'signalled'; signal: string }
  | { kind: 'timed_out' }
  | { kind: 'silent' }
  | { kind: 'stopped' }
  /** It has ended, but its supervisor died before it could record how. */
  | { kind: 'lost' }
  | { kind: 'unstartable'; reason: string };

export type JobEnd = ExitReason & { startedAt: number; endedAt: number };

export interface Job {
  dir: string;
  label: JobLabel;
  startedAt: number;
  end?: JobEnd;
}
