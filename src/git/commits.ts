// Making commits in the user's repository, with no work tree and no index.
import { type Commit, gitIn, type GitRepository, isTimeout, records, runGit, type RunRefs } from './git';
import { signsCommits, commitSigned, BRIEF_SIGNING_LIMIT_MS, signingError, isSigned } from './signing';
import { withTrailers } from './trailers';

export type Replayed =
  | { kind: 'clean'; commit: string; tree: string }
  | { kind: 'empty' }
  | { kind: 'conflict'; commit: string; tree: string; files: string[] };

/** `ifQuick` is for work that is saved as its run or node ends: it goes unsigned rather than wait for a person. */
type Signing = 'required' | 'ifQuick';

const mustSign = async (refs: RunRefs): Promise<boolean> =>
  refs.cache ? (refs.cache.signsCommits ??= await signsCommits(refs)) : signsCommits(refs);

async function writeCommit(refs: RunRefs, { tree, parent, message }: Commit, signing?: Signing): Promise<string> {
  const args = ['-p', parent, tree];
  const unsigned = (): Promise<string> => gitIn(refs, ['commit-tree', ...args], { input: message });
  const signed = (): Promise<string> =>
    commitSigned(refs, args, message, signing === 'ifQuick' ? BRIEF_SIGNING_LIMIT_MS : undefined).catch(
      (error: unknown) => {
        // The user may fix this by changing the setting.
        if (refs.cache) refs.cache.signsCommits = undefined;
        if (signing === 'ifQuick' && isTimeout(error)) return unsigned();
        throw signingError(error);
      },
    );
  const commit = await ((await mustSign(refs)) ? signed() : unsigned());
  refs.cache?.commits.set(commit, { tree, parent, message });
  return commit;
}

export const commitTree = (
  refs: RunRefs,
  { nodes, ...commit }: Commit & { nodes: string[] },
  signing?: Signing,
): Promise<string> => writeCommit(refs, { ...commit, message: withTrailers(commit.message, nodes) }, signing);

export const lacksSignature = async (refs: RunRefs, commit: string): Promise<boolean> =>
  (await mustSign(refs)) && !(await isSigned(refs, commit));

export const treeOf = async (refs: RunRefs, commit: string): Promise<string> =>
  refs.cache?.commits.get(commit)?.tree ??
  gitIn(refs, ['rev-parse', '--verify', '--end-of-options', `${commit}^{tree}`]);

/** Whether `descendant` is `commit` or has it in its history. */
export async function isAncestor({ root, env }: GitRepository, commit: string, descendant: string): Promise<boolean> {
  if (commit === descendant) return true;
  return (await runGit(root, ['merge-base', '--is-ancestor', commit, descendant], { env, okCodes: [1] })).code === 0;
}

async function readPair(refs: RunRefs, first: string, second: string): Promise<[Commit, Commit]> {
  const [one, other] = [first, second].map((commit) => refs.cache?.commits.get(commit));
  if (one && other) return [one, other];
  const format = ['--no-commit-header', '--format=%x00%T%n%P%n%B%x00'];
  const fields = (await gitIn(refs, ['rev-list', '--no-walk=unsorted', ...format, first, second, '--'])).split('\0');
  const parse = (entry = ''): Commit => {
    const [tree = '', parent = '', ...message] = entry.split('\n');
    return { tree, parent, message: message.join('\n') };
  };
  // Git lists a commit once, even if it is named twice.
  return [parse(fields[1]), parse(fields[3] ?? fields[1])];
}

export const readCommit = async (refs: RunRefs, commit: string): Promise<Commit> =>
  (await readPair(refs, commit, commit))[0];

/** The subjects of the latest commits up to this one, newest first. */
export async function recentSubjects(refs: RunRefs, commit: string, count: number): Promise<string[]> {
  const format = ['--no-commit-header', '--format=%s'];
  return records(await gitIn(refs, ['rev-list', '--no-merges', `--max-count=${count}`, ...format, commit, '--']), '\n');
}

/** Puts one commit's change on top of another commit. After a conflict the new commit holds the markers. */
export async function replay(refs: RunRefs, commit: string, onto: string): Promise<Replayed> {
  const [change, target] = await readPair(refs, commit, onto);
  if (change.parent === onto) {
    return change.tree === target.tree ? { kind: 'empty' } : { kind: 'clean', commit, tree: change.tree };
  }
  // Before 2.40 git can't be told the merge base, so the target's tree is merged as a commit on the same parent.
  const sibling =
    target.parent === change.parent
      ? onto
      : await gitIn(refs, ['commit-tree', '-m', 'tip', '-p', change.parent, target.tree]);
  const { code, output } = await runGit(
    refs.root,
    ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', sibling, commit],
    // A guess that a folder was renamed would move files to where the node never wrote.
    { env: refs.env, okCodes: [1], config: ['merge.directoryRenames=false'] },
  );
  const [tree = '', ...files] = records(output);
  if (code === 0 && tree === target.tree) return { kind: 'empty' };
  const replayed = { commit: await writeCommit(refs, { tree, parent: onto, message: change.message }), tree };
  return code === 0 ? { kind: 'clean', ...replayed } : { kind: 'conflict', ...replayed, files };
}
