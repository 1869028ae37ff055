// The one commit that holds a run's records: its plans, status and accounts. Each write replaces it, so it has no history.
import { commitDocuments, type Documents, type DocumentsCommit, findDocuments, readFirstBlob } from '../git/documents';
import { isRefusal, type RunRefs } from '../git/git';
import { refOf, updateRefs } from '../git/refs';

export const RECORDS = 'records';

/** Format 1 was released with a ref to a blob for each record, which is still read. */
export function readRecord(refs: RunRefs, name: string): Promise<Buffer | undefined> {
  // A name may come from a workflow's input, and must not be read as revision syntax.
  if (/\.\.|[\s:^~{]/.test(name)) return Promise.resolve(undefined);
  return readFirstBlob(refs, [`${refOf(refs, RECORDS)}:${name}`, refOf(refs, name)]);
}

export const findRecords = (refs: RunRefs): Promise<DocumentsCommit | undefined> =>
  findDocuments(refs, refOf(refs, RECORDS));

export const recordsWith = (refs: RunRefs, old: DocumentsCommit | undefined, documents: Documents): Promise<string> =>
  commitDocuments(refs, `The records of the run ${refs.run}`, documents, { tree: old?.tree });

/** By compare-and-swap, since a command may store a plan while the worker stores the status. */
export async function writeRecords(refs: RunRefs, documents: Documents): Promise<void> {
  const ref = refOf(refs, RECORDS);
  for (;;) {
    const old = await findRecords(refs);
    const commit = await recordsWith(refs, old, documents);
    try {
      return await updateRefs(refs, [old ? `update ${ref} ${commit} ${old.commit}` : `create ${ref} ${commit}`]);
    } catch (error) {
      if (!isRefusal(error) || (await findRecords(refs))?.commit === old?.commit) throw error;
    }
  }
}
