// What a forge says about a pull request, in the terms that GitHub, GitLab and Gitea share.

export const FORGE_NAMES = ['github', 'gitlab', 'gitea'] as const;
export type ForgeName = (typeof FORGE_NAMES)[number];

export interface PullRequest {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  /** Without the prefix by which some forges mark a draft. */
  title: string;
  body: string;
  draft: boolean;
  /** The branch that it is to be merged into. */
  base: string;
}

/** A CI job or a commit status: the latest of that name on a commit. */
export interface CiJob {
  /** Another run of the same job has another id. */
  id: string;
  name: string;
  /** `other`: cancelled, skipped, waiting for a person, or allowed to fail. */
  state: 'pending' | 'passed' | 'failed' | 'other';
  description?: string;
  url?: string;
}

export interface Comment {
  id: string;
  author: string;
  body: string;
}

export interface LineComment extends Comment {
  /** What a reply goes to. Comments in one conversation have the same. */
  thread: string;
  /** Absent from a thread that is on no file. */
  path?: string;
  line?: number;
  /** The line is one that the request removes, so its number is the base's. */
  isRemoved?: true;
  /** The part of the diff that leads up to the line, as it was reviewed. GitLab gives none. */
  hunk?: string;
  resolved: boolean;
}

/** One that was submitted, and not dismissed. Where a forge has no such thing, it is all the threads' comments of one author. */
export interface Review extends Comment {
  verdict: 'changes_requested' | 'commented' | 'approved';
  comments: LineComment[];
}
