// What `execgraph verify` found, as `--json` prints it.
import type { CheckFailure, CheckResult } from './work/work';
import { blockingFailures } from './work/verify';
import type { ExcusedEdits } from './status';

export interface Verification {
  run: string;
  branch: string;
  /** The last commit that was checked. */
  tip: string;
  ok: boolean;
  /** Oldest first. */
  commits: VerifiedCommit[];
}

export interface VerifiedCommit {
  commit: string;
  /** Empty for a commit that no node made. */
  nodes: string[];
  ok: boolean;
  passed: string[];
  failures: Omit<CheckFailure, 'cause'>[];
  /** Whole-tree checks that failed, and that the run never claimed to pass on this commit. */
  excused_checks: string[];
  excused_edits?: ExcusedEdits[];
  /** Checks that failed beside others of their stage, and passed alone. */
  flakes: string[];
}

export function verifiedCommit(
  { commit, nodes }: Pick<VerifiedCommit, 'commit' | 'nodes'>,
  { passed, failures, flakes, excusedEdits }: CheckResult,
  excused: readonly string[],
): VerifiedCommit {
  const blocking = blockingFailures(failures, excused);
  return {
    commit,
    nodes,
    ok: blocking.length === 0,
    passed,
    failures: blocking.map(({ cause, ...failure }) => failure),
    excused_checks: failures.filter((failure) => !blocking.includes(failure)).map(({ name }) => name),
    excused_edits: excusedEdits,
    flakes,
  };
}
