// Agents' files that were copied into a workspace never land, so an edit to one is in no commit of the work.
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { hasRealFolder } from '../os/files';
import { sha256 } from '../os/hash';
import { agentEntryOf } from '../policy/agent-files';
import { statOf } from './untracked';
import { fromRaw, onDisk, type RawPath, type Ready, requireReady, type Workspace } from './workspace';

const MAX_BYTES = 10_000_000;

/** Only a plain file has `bytes`: a link could lead anywhere. One that is too large is known by its size and time. */
function read(workspace: Workspace, path: RawPath): { digest: string; bytes?: Buffer } {
  const file = hasRealFolder(workspace.path, dirname(fromRaw(path))) ? statOf(workspace, path) : undefined;
  if (!file?.isFile()) return { digest: file ? 'no plain file' : 'absent' };
  if (file.size > MAX_BYTES) return { digest: `${file.size} ${file.mtimeMs}` };
  const bytes = readFileSync(onDisk(workspace, path));
  return { digest: sha256(bytes), bytes };
}

/** Other copies, such as `.env` or a database, are there to be used and changed by programs. */
export const digestsOfAgentFiles = (workspace: Workspace, copied: RawPath[]): Ready['agentFiles'] =>
  copied.filter((path) => agentEntryOf(path) !== undefined).map((path) => [path, read(workspace, path).digest]);

/** Those that are no longer as they were brought. */
export const editedCopies = (workspace: Workspace): { file: string; bytes?: Buffer }[] =>
  (requireReady(workspace).agentFiles ?? []).flatMap(([path, brought]) => {
    const { digest, bytes } = read(workspace, path);
    return digest === brought ? [] : [{ file: fromRaw(path), bytes }];
  });
