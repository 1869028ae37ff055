// Making, listing and deleting runs' refs.
import { badInput } from '../errors';
import { isRefusal, type RunRefs } from './git';
import { listRemote, push, swapRemote } from './remote';
import { BRANCHES, branchOf, deleteRefs, isValidRefComponent, listRefs, refOf, RUNS, updateRefs } from './store';
import { ownsBranch } from './tip';

/** Every id that is taken, by a run or by a branch. */
export async function listRunIds(root: string, remote?: string): Promise<string[]> {
  const here = await listRefs({ root }, [`${RUNS}*/base`, `${RUNS}*/tip`, BRANCHES]);
  const there = remote === undefined ? [] : (await listRemote({ root }, remote, `${RUNS}*/base`)).keys();
  // In both kinds of name the id is the fourth part.
  return [...new Set([...here.keys(), ...there].map((ref) => ref.split('/')[3] ?? ''))].sort();
}

/** False if the id is taken. */
export async function createRun(refs: RunRefs, base: string): Promise<boolean> {
  if (!isValidRefComponent(refs.run)) {
    throw badInput(
      `${JSON.stringify(refs.run)} can't name a run's branch. Use letters, digits, "-" and "_" in its id.`,
    );
  }
  const names = [refOf(refs, 'base'), refOf(refs, 'tip'), branchOf(refs), refOf(refs, 'followed')];
  const isTaken = async (): Promise<boolean> => (await listRefs(refs, names)).size > 0;
  if (refs.remote !== undefined) {
    const claim = { ref: refOf(refs, 'base'), from: '', to: base };
    if ((await isTaken()) || !(await swapRemote(refs, refs.remote, claim))) return false;
    await push(refs, [`${base}:${refOf(refs, 'tip')}`]);
  }
  try {
    await updateRefs(
      refs,
      names.map((name) => `create ${name} ${base}`),
    );
    return true;
  } catch (error) {
    if (isRefusal(error) && (await isTaken())) return false;
    throw error;
  }
}

/** Deletes the run's refs, unlanded work included. A branch that the user has moved or is using stays. */
export async function deleteRun(refs: RunRefs, { keepBranch }: { keepBranch: boolean }): Promise<void> {
  if (refs.remote !== undefined) {
    const there = await listRemote(refs, refs.remote, refOf(refs, '*'));
    await push(
      refs,
      [...there.keys()].map((ref) => `:${ref}`),
    );
  }
  const names = [...(await listRefs(refs, [refOf(refs, '')])).keys()];
  const withBranch = !keepBranch && names.includes(refOf(refs, 'tip')) && (await ownsBranch(refs));
  await deleteRefs(refs, withBranch ? [branchOf(refs), ...names] : names);
}
