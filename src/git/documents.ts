// Texts kept as blobs under a run's refs: its plans, status and accounts.
import { askGit, gitIn, type RunRefs } from './git';
import { fetchRefs, push, swapRemote } from './remote';
import { isValidRefComponent, listRefs, refOf, updateRefs } from './store';
import { inTurn } from '../os/mutex';

export function storeDocument(refs: RunRefs, name: string, text: string): Promise<void> {
  const ref = refOf(refs, name);
  return inTurn(`document ${refs.gitDir} ${ref}`, async () => {
    const blob = await gitIn(refs, ['hash-object', '-w', '--stdin'], { input: text });
    await push(refs, [`${blob}:${ref}`]);
    await updateRefs(refs, [`update ${ref} ${blob}`]);
  });
}

/** For a document that several hosts write. It is replaced only while `isOlder`, so a late host undoes nothing. */
export function storeIfNewer(
  refs: RunRefs,
  name: string,
  text: string,
  isOlder: (stored: string) => boolean,
): Promise<void> {
  const ref = refOf(refs, name);
  return inTurn(`document ${refs.gitDir} ${ref}`, async () => {
    const to = await gitIn(refs, ['hash-object', '-w', '--stdin'], { input: text });
    // The ref here is the remote's as it was last seen, and is most often still right.
    let from = (await listRefs(refs, [ref])).get(ref) ?? '';
    while (from === '' || isOlder(await gitIn(refs, ['cat-file', 'blob', from]))) {
      if (refs.remote === undefined || (await swapRemote(refs, refs.remote, { ref, from, to })))
        return updateRefs(refs, [`update ${ref} ${to}`]);
      from = (await fetchRefs(refs, [name])) ? ((await listRefs(refs, [ref])).get(ref) ?? '') : '';
    }
  });
}

async function readHere(refs: RunRefs, name: string): Promise<string | undefined> {
  const { output } = await askGit(refs.root, ['cat-file', '--batch'], {
    env: refs.env,
    input: `${refOf(refs, name)}\n`,
  });
  const header = /^\w+ blob \d+\n/.exec(output);
  return header ? output.slice(header[0].length, -1) : undefined;
}

/** With a remote, a document that is missing here is fetched. `fresh` fetches it in any case. */
export async function readDocument(refs: RunRefs, name: string, { fresh = false } = {}): Promise<string | undefined> {
  // A name may come from a workflow's input, and must not reach past the run's refs as revision syntax.
  if (!/^[\w./-]+$/.test(name) || name.includes('..') || !isValidRefComponent(refs.run)) return undefined;
  const known = fresh ? undefined : await readHere(refs, name);
  if (known !== undefined || (!fresh && refs.remote === undefined)) return known;
  await fetchRefs(refs, [name]);
  return readHere(refs, name);
}
