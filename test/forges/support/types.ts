import type { CiJob, PullRequest, Review } from '../../../src/policy/pull/forge-facts';

/** `first` is logged in and owns the projects. `writer` may push to them, and `stranger` may only read. */
export const USERS = { first: 'first', writer: 'writer', stranger: 'stranger' } as const;

/** Small, so that any list of some length has several pages. */
export const PAGE_SIZE = 2;

export interface Call {
  method: string;
  /** As it was sent, without the query: `/repos/…` on GitHub, `/api/v4/…` on GitLab and `/api/v1/…` on Gitea. */
  path: string;
  query: string;
  /** False for a GraphQL query, although that is a POST. */
  writes: boolean;
  /** In ms since the epoch. */
  time: number;
}

export type Interception =
  /** The request has no effect, and gets this reply. */
  | { status: number; headers?: Record<string, string>; body?: unknown }
  /** The request takes effect, and is answered once `after` is done. */
  | { after: () => Promise<void> }
  /** The request has no effect, and its connection is closed. */
  | { drop: true };

export interface TestForge {
  /** The first user's. */
  token: string;
  /** To be merged into an environment. Its PATH has the client, Temporal's CLI, Node and the system's programs. */
  env: NodeJS.ProcessEnv;
  /** To be merged in its place, or over it. */
  loggedOutEnv: NodeJS.ProcessEnv;
  /** The requests that clients made to the API. What a `TestProject` does is neither listed nor intercepted. */
  calls: Call[];
  /** The first rule that gives something decides. Returns a function that removes the rule. */
  intercept(rule: (request: Call) => Interception | undefined): () => void;
  /** Makes an empty project, sets the checkout's `origin` to it, and pushes `main`. */
  newProject(repoRoot: string): Promise<TestProject>;
  /** Throws if a request to a mock, or a reply from it, did not follow the API's description. */
  close(): Promise<void>;
}

export interface TestJob {
  name: string;
  state: CiJob['state'];
  /** A status on Gitea has no log, so there it becomes the description. */
  log?: string;
  /** Who reports it, if not the forge's own CI. Only GitHub has apps with an output of their own. */
  by?: 'service' | 'app';
}

export interface TestReview {
  by: 'writer' | 'stranger';
  verdict: Review['verdict'];
  body: string;
  comments: { path: string; line: number; body: string }[];
}

export interface TestProject {
  /** The checkout's `remote.origin.url`. Git is sent elsewhere by `url.<other>.insteadOf`. */
  remoteUrl: string;
  /** For a second person's clone and push. */
  cloneUrl: string;
  /** Oldest first. */
  requests(): Promise<PullRequest[]>;
  editBody(number: number, body: string): Promise<void>;
  setJob(commit: string, job: TestJob): Promise<void>;
  review(number: number, review: TestReview): Promise<void>;
  /** All that the first user has posted on it, oldest first. A reply has the path of the comment that it answers. */
  said(number: number): Promise<{ body: string; path?: string }[]>;
  /** Only Gitea squashes. */
  merge(number: number, how?: 'merge' | 'squash'): Promise<void>;
  close(number: number): Promise<void>;
  protect(branch: string): Promise<void>;
  tip(branch: string): Promise<string | undefined>;
  /** The stranger opens a request from a fork, whose branch has this name. The branch must have been pushed. */
  requestFromFork(branch: string): Promise<void>;
}
