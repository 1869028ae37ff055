// The branches and tags that a run's checks see. They are read once, so that nothing done in the checkout later changes
// a verdict.
import type { PinnedRefs } from '../policy/plan';
import { gitIn, type GitRepository, records } from './git';
import { BRANCHES } from './refs';

export const HEADS = 'refs/heads/';
export const ORIGIN = 'refs/remotes/origin/';
export const TAGS = 'refs/tags/';
const USUAL_DEFAULTS = ['main', 'master', 'trunk'];

const branchNameOf = (ref = ''): string | undefined => /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec(ref)?.[1];

/** The refs that start with `prefix`, without it. */
export const refsUnder = (refs: Record<string, string>, prefix: string): [name: string, object: string][] =>
  Object.entries(refs).flatMap(([ref, object]) => (ref.startsWith(prefix) ? [[ref.slice(prefix.length), object]] : []));

async function readRefs(repository: GitRepository): Promise<PinnedRefs & { current?: string }> {
  const format = '--format=%(HEAD)%(refname) %(objectname) %(symref)';
  const output = await gitIn(repository, ['for-each-ref', format, HEADS, 'refs/remotes/', TAGS]);
  const found: PinnedRefs & { current?: string } = { refs: {} };
  for (const line of records(output, '\n')) {
    const [ref = '', object = '', target] = line.slice(1).split(' ');
    if (line.startsWith('*')) found.current = ref;
    if (ref === `${ORIGIN}HEAD`) found.originHead = target?.startsWith(ORIGIN) ? target : undefined;
    else found.refs[ref] = object;
  }
  return found;
}

/** Git can't have both `a` and `a/b`. */
function addRef(refs: Record<string, string>, ref: string, object: string): void {
  for (const other of Object.keys(refs)) {
    if (other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`)) delete refs[other];
  }
  refs[ref] = object;
}

/**
 * The checkout's tags and remote branches, and of its own branches the default ones and the one that `baseRef` names, at
 * `base`. Those are also under `origin/`. Without an origin, the checkout stands for it, as it would for a clone.
 */
export async function pinRefs(repository: GitRepository, base: string, baseRef?: string): Promise<PinnedRefs> {
  const nameOf = ['rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options'];
  const [found, named] = await Promise.all([
    readRefs(repository),
    baseRef && gitIn(repository, [...nameOf, baseRef], { okCodes: [1, 128] }),
  ]);
  const baseBranch = branchNameOf(named ?? found.current);
  const own = new Map(refsUnder(found.refs, HEADS).filter(([name]) => !(HEADS + name).startsWith(BRANCHES)));
  if (baseBranch !== undefined) own.set(baseBranch, base);
  const tracking = refsUnder(found.refs, ORIGIN);
  const origin = tracking.length > 0 ? new Map(tracking) : own;
  const defaultBranch =
    [branchNameOf(found.originHead), ...USUAL_DEFAULTS, baseBranch, branchNameOf(found.current), ...origin.keys()].find(
      (name) => name !== undefined && (origin.has(name) || own.has(name)),
    ) ?? 'main';

  const refs = Object.fromEntries(Object.entries(found.refs).filter(([ref]) => !ref.startsWith(HEADS)));
  for (const [name, commit] of origin) refs[ORIGIN + name] = commit;
  for (const name of [...USUAL_DEFAULTS.filter((each) => own.has(each)), defaultBranch, baseBranch ?? defaultBranch]) {
    const commit = own.get(name) ?? origin.get(name) ?? base;
    addRef(refs, HEADS + name, commit);
    addRef(refs, ORIGIN + name, origin.get(name) ?? commit);
  }
  return { refs, originHead: ORIGIN + defaultBranch };
}

/** The objects among these that the repository lacks. */
export async function missingObjects(repository: GitRepository, objects: string[]): Promise<Set<string>> {
  const input = objects.map((object) => `${object}\n`).join('');
  const lines = records(await gitIn(repository, ['cat-file', '--batch-check'], { input }), '\n');
  return new Set(lines.filter((line) => line.endsWith(' missing')).map((line) => line.slice(0, line.indexOf(' '))));
}

/**
 * For later use of a run's refs: git may since have pruned the commits of a deleted branch, and another clone may never
 * have had them. The repository's present ref of that name stands in, if there is one.
 */
export async function pinAgain(repository: GitRepository, base: string, pinned?: PinnedRefs): Promise<PinnedRefs> {
  const present = await pinRefs(repository, base);
  if (!pinned) return present;
  const missing = await missingObjects(repository, Object.values(pinned.refs));
  return replaceMissing(pinned, missing, (ref) => present.refs[ref]);
}

export function replaceMissing(
  pinned: PinnedRefs,
  missing: Set<string>,
  standIn: (ref: string) => string | undefined,
): PinnedRefs {
  const refs = Object.entries(pinned.refs).flatMap(([ref, object]): [string, string][] => {
    const found = missing.has(object) ? standIn(ref) : object;
    return found === undefined ? [] : [[ref, found]];
  });
  return { ...pinned, refs: Object.fromEntries(refs) };
}
