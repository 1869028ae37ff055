// What execgraph asks of a forge. It has no way to merge or approve.
import type { CiJob, Comment, LineComment, PullRequest, Review } from '../policy/pull/forge-facts';

export interface RequestChanges {
  title?: string;
  body?: string;
  base?: string;
  draft?: boolean;
}

/** Every list is whole, however many pages it has. Any call may throw a `ForgeError`, and none is repeated by itself. */
export interface Forge {
  /** The name of the user who is logged in. */
  user(): Promise<string>;
  repository(): Promise<{ defaultBranch: string }>;
  canWrite(user: string): Promise<boolean>;

  /** For a branch of this repository, never a fork's of the same name: the open one, or else the newest. */
  findRequest(head: string): Promise<PullRequest | undefined>;
  readRequest(number: number): Promise<PullRequest>;
  createRequest(head: string, request: Required<RequestChanges>): Promise<PullRequest>;
  updateRequest(request: PullRequest, changes: RequestChanges): Promise<PullRequest>;

  /** With the `number` of a request, also those that ran on its trial merge of this commit, where a forge keeps them apart. */
  jobs(commit: string, number?: number): Promise<CiJob[]>;
  /** The end of what the job printed. Undefined if the forge has none, as for a status that another service set. */
  logOf(job: CiJob, commit: string): Promise<string | undefined>;

  /** Oldest first. Replies that `reply` has made are among their comments. */
  reviews(number: number): Promise<Review[]>;
  reply(number: number, to: LineComment, body: string): Promise<void>;
  /** Those on the request as a whole, among them all that `comment` has made. */
  comments(number: number): Promise<Comment[]>;
  comment(number: number, body: string): Promise<void>;
}
