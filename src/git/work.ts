// Refs that keep a node's commits until it has landed. Each time that a node loses its host, its work goes on under
// a new name, so whatever the lost host saves later replaces nothing and is never taken for the node's work.
import { keyOf } from '../text/key';
import { gitIn, type RunRefs } from './git';
import { ensureCommits, listRemote, push, swapRemote } from './remote';
import { deleteRefs, listRefs, refOf, updateRefs } from './store';

export interface KeptWork {
  /** The `keyOf` its node. */
  key: string;
  ref: string;
  commit: string;
}

const workRef = (refs: RunRefs, nodeId: string, hostEpoch: number): string =>
  refOf(refs, `work/${keyOf(nodeId)}${hostEpoch > 0 ? `@${hostEpoch}` : ''}`);
const candidateRef = (refs: RunRefs, nodeId: string): string => refOf(refs, `candidates/${keyOf(nodeId)}`);

/** The empty blob, which stands for no work. */
const nothing = (refs: RunRefs): Promise<string> => gitIn(refs, ['hash-object', '-w', '--stdin'], { input: '' });

async function keep(refs: RunRefs, ref: string, commit: string): Promise<void> {
  // The reflog keeps the commits that this one replaces.
  await updateRefs(refs, [`update ${ref} ${commit}`], ['--create-reflog']);
  await push(refs, [`${commit}:${ref}`]);
}

export const saveWork = (refs: RunRefs, nodeId: string, commit: string, hostEpoch = 0): Promise<void> =>
  keep(refs, workRef(refs, nodeId, hostEpoch), commit);

/** Opens the new name with the last saved commit, if there is one. A repeat changes nothing, however late. */
export async function moveWork(refs: RunRefs, nodeId: string, commit: string | null, hostEpoch: number): Promise<void> {
  if (refs.remote === undefined) return;
  const to = commit ?? (await nothing(refs));
  await swapRemote(refs, refs.remote, { ref: workRef(refs, nodeId, hostEpoch), from: '', to });
}

/** Keeps the commit that is about to be checked for landing. */
export const keepCandidate = (refs: RunRefs, nodeId: string, commit: string): Promise<void> =>
  keep(refs, candidateRef(refs, nodeId), commit);

/** What lost hosts saved has not landed, so it stays. */
export async function dropWork(refs: RunRefs, nodeId: string, hostEpoch = 0): Promise<void> {
  const names = [workRef(refs, nodeId, hostEpoch), candidateRef(refs, nodeId)];
  await push(
    refs,
    names.map((name) => `:${name}`),
  );
  await deleteRefs(refs, names);
}

/** Each node's unlanded work in this repository. With `fresh`, that of other hosts too, which is fetched. */
export async function listWork(refs: RunRefs, { fresh = false } = {}): Promise<KeptWork[]> {
  const folder = refOf(refs, 'work/');
  const remote = fresh ? refs.remote : undefined;
  const there = remote === undefined ? [] : await listRemote(refs, remote, `${folder}*`);
  const latest = new Map<string, KeptWork & { hostEpoch: number }>();
  // Only one host writes each name, so what is here is never behind the remote.
  for (const [ref, commit] of [...there, ...(await listRefs(refs, [folder]))]) {
    const [key = '', count = '0'] = ref.slice(folder.length).split('@');
    const hostEpoch = Number(count);
    if (hostEpoch >= (latest.get(key)?.hostEpoch ?? 0)) latest.set(key, { key, ref, commit, hostEpoch });
  }
  const none = remote === undefined ? undefined : await nothing(refs);
  const work = [...latest.values()].filter(({ commit }) => commit !== none).map(({ hostEpoch, ...kept }) => kept);
  const commits = work.map(({ commit }) => commit);
  if (fresh) await ensureCommits(refs, commits);
  return work;
}
