// What is recorded of the pull request of one line of work. It holds no token. Times are in ms since the epoch.
import type { Budget } from '../../graph/model';
import type { PullStatus, Receipt } from '../status';
import type { ForgeName, LineComment, PullRequest } from './forge-facts';

export interface Pull {
  /** The first run of the line of work. */
  line: string;
  remote: string;
  forge: ForgeName;
  /** Flags that a person gave, and that hold until the request exists. */
  wishes: Wishes;
  /** The run that was last published, or that is to be. */
  run: string;
  published?: Published;
  follow?: Follow;
}

export interface Wishes {
  head?: string;
  base?: string;
  title?: string;
  draft?: boolean;
}

export interface Published extends Pick<PullRequest, 'number' | 'url' | 'state' | 'draft' | 'base'> {
  head: string;
  /** The run's tip and whether it was done, when the request was last brought up to date. */
  tip: string;
  finished: boolean;
  /** A person asked for a draft, so it stays one when the run is done. */
  staysDraft?: boolean;
}

export interface Follow {
  /** `open`: it only waits for the run, and opens the request. */
  mode: 'open' | 'follow';
  workflowId: string;
  unattended: boolean;
  /** For all the runs that it starts. Without it, they have what the line has left of its own cap. */
  budget?: Budget;
  /** How many proposals went ahead unasked. */
  rounds: number;
  proposals: Proposal[];
  decisions: Receipt[];
  /** What the last look found, and that calls for no proposal. */
  notes: string[];
  /** When it last saw or did something new. */
  changedAt: number;
  /** When a job was first seen to fail on this commit, while others still ran. */
  failing?: { commit: string; since: number };
  problem?: Problem;
  /** The notices that were sent. */
  notified: string[];
  ended?: NonNullable<PullStatus['ended']>;
}

export interface Problem {
  reason: string;
  since: number;
  /** The forge is not asked again before this. */
  until?: number;
  lacksEnvironment?: true;
}

export type Proposal = {
  number: number;
  openedAt: number;
  /** The jobs, comments or conflict that it answers. None is proposed twice. */
  items: string[];
  progress: Progress;
} & Cause;

export type Cause =
  | { kind: 'ci'; commit: string; jobs: FailedJob[] }
  | { kind: 'review'; author: string; standing: Standing; body: string; comments: LineComment[] }
  | { kind: 'conflict'; base: string; files: string[] };

/** Only a writer's request for changes can go ahead unasked. `approving`: the comments came with an approval. */
export type Standing = 'writer' | 'approving' | 'outsider';

export interface FailedJob {
  name: string;
  description?: string;
  url?: string;
  log?: string;
}

export type Progress =
  | { kind: 'open' }
  /** `by` is null if it goes ahead unasked. */
  | { kind: 'approved'; by: string | null; text?: string }
  | { kind: 'started'; run: string }
  /** `unposted` is why the forge would not take a reply. */
  | { kind: 'answered'; run: string; unposted?: string }
  | { kind: 'rejected' }
  /** Its cause is gone. */
  | { kind: 'withdrawn' };

export type Following = Pull & { follow: Follow };

export const isFollowing = (pull: Pull | undefined): pull is Following =>
  pull?.follow !== undefined && pull.follow.ended === undefined;

export const gateIdOf = ({ number }: Pick<Proposal, 'number'>): string => `proposal/${number}`;

/** An ended proposal is kept only so that it is not made again. */
export function withProgress(follow: Follow, number: number, progress: Progress): Follow {
  const isOver = ['answered', 'rejected', 'withdrawn'].includes(progress.kind);
  const slim = (one: Proposal): Proposal =>
    one.kind === 'ci'
      ? { ...one, jobs: one.jobs.map(({ name }) => ({ name })) }
      : one.kind === 'review'
        ? { ...one, body: '', comments: [] }
        : one;
  const proposals = follow.proposals.map((one) =>
    one.number === number ? { ...(isOver ? slim(one) : one), progress } : one,
  );
  return { ...follow, proposals };
}

/** One step of a pull request's workflow. */
export type PullStep =
  | { kind: 'look' }
  | { kind: 'decide'; signal: unknown }
  | { kind: 'publish'; run: string }
  | { kind: 'start' | 'reply'; proposal: number };

/** What its workflow does next. It holds no text. */
export type PullNext = Exclude<PullStep, { kind: 'decide' }> | { kind: 'wait'; ms: number } | { kind: 'end' };
