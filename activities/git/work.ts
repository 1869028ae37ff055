// Refs that keep a node's commits until it has landed.
import { keyOf } from '../../src/text/key';
import type { RunRefs } from './git';
import { fetchRefs, push } from './remote';
import { deleteRefs, listRefs, refOf, updateRefs } from './store';

const workRef = (refs: RunRefs, nodeId: string): string => refOf(refs, `work/${keyOf(nodeId)}`);
const candidateRef = (refs: RunRefs, nodeId: string): string => refOf(refs, `candidates/${keyOf(nodeId)}`);

async function keep(refs: RunRefs, ref: string, commit: string): Promise<void> {
  // The reflog keeps the commits that this one replaces.
  await updateRefs(refs, [`update ${ref} ${commit}`], ['--create-reflog']);
  await push(refs, [`${commit}:${ref}`]);
}

export const saveWork = (refs: RunRefs, nodeId: string, commit: string): Promise<void> =>
  keep(refs, workRef(refs, nodeId), commit);

/** Keeps the commit that is about to be checked for landing. */
export const keepCandidate = (refs: RunRefs, nodeId: string, commit: string): Promise<void> =>
  keep(refs, candidateRef(refs, nodeId), commit);

export async function dropWork(refs: RunRefs, nodeId: string): Promise<void> {
  const names = [workRef(refs, nodeId), candidateRef(refs, nodeId)];
  await push(
    refs,
    names.map((name) => `:${name}`),
  );
  await deleteRefs(refs, names);
}

/** The unlanded work in this repository, by the `keyOf` its node. `fresh` fetches other hosts' first. */
export async function listWork(
  refs: RunRefs,
  { fresh = false } = {},
): Promise<{ key: string; ref: string; commit: string }[]> {
  if (fresh) await fetchRefs(refs, ['work/*']);
  const folder = refOf(refs, 'work/');
  return [...(await listRefs(refs, [folder]))].map(([ref, commit]) => ({ key: ref.slice(folder.length), ref, commit }));
}
