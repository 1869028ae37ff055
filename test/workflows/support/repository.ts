// Commits in memory, in place of git. It never reports a conflict: those are tested with git itself.
import { hashOf } from '../../../src/os/hash';

/** Contents by path. */
export type Files = Record<string, string>;
/** The same, where null deletes. */
export type Changes = Record<string, string | null>;

function changed(files: Files, changes: Changes): Files {
  const kept = Object.entries({ ...files, ...changes }).filter(([, text]) => text !== null);
  return Object.fromEntries(kept.sort(([a], [b]) => a.localeCompare(b)));
}

export class FakeRepository {
  private readonly commits = new Map<string, Files>([['base', {}]]);
  readonly base = 'base';
  tip = this.base;
  /** The node of each commit on the branch, oldest first. */
  readonly landed: string[] = [];

  files(commit = this.tip): Files {
    return this.commits.get(commit);
  }

  tree(commit: string): string {
    return hashOf(this.files(commit));
  }

  changes(from: string, to: string): Changes {
    const [before, after] = [this.files(from), this.files(to)];
    const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
    return Object.fromEntries(paths.map((path) => [path, after[path] ?? null]));
  }

  /** The same files on the same parent give the same commit, and no change gives the parent. */
  commit(parent: string, changes: Changes): string {
    const files = changed(this.files(parent), changes);
    if (hashOf(files) === this.tree(parent)) return parent;
    const commit = hashOf([parent, files]);
    this.commits.set(commit, files);
    return commit;
  }

  land(node: string, from: string, to: string): void {
    if (from !== this.tip) throw new Error(`${node} was put on ${from}, but the tip is ${this.tip}`);
    if (to !== from) this.landed.push(node);
    this.tip = to;
  }
}
