import type { ForgeName, PullRequest } from './forge-facts';

/** What `pr --json` prints. With `dry_run`, it is what would be done. */
export interface PullResult {
  run: string;
  forge: ForgeName;
  remote: string;
  head: string;
  base: string;
  tip: string;
  /** Null for a request that a dry run would create. */
  number: number | null;
  url: string | null;
  state: PullRequest['state'] | null;
  title: string;
  body: string;
  draft: boolean;
  created: boolean;
  pushed: boolean;
  dry_run: boolean;
  following: boolean;
}
