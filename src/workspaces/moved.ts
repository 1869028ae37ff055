// Workspaces borrow their repository's objects by its path, which a rename changes.
import { join } from 'node:path';
import { namesIn } from '../jobs/folder';
import { readRecord, writeRecord } from './workspace';

/** Makes the workspaces in a run's pools readable again, so that their work can be saved. */
export async function followRepository(poolsDir: string, gitDir: string): Promise<void> {
  const folders = namesIn(poolsDir).flatMap((pool) =>
    namesIn(join(poolsDir, pool)).map((name) => join(poolsDir, pool, name)),
  );
  for (const parentDir of folders) {
    const workspace = { parentDir, path: join(parentDir, 'work') };
    const ready = readRecord(workspace, 'ready');
    const before = ready?.parts[0]?.gitDir;
    if (!ready || before === undefined) continue;
    const parts = ready.parts.map((part) => ({
      ...part,
      gitDir: part.gitDir.startsWith(before) ? gitDir + part.gitDir.slice(before.length) : part.gitDir,
      standIn: undefined,
    }));
    await writeRecord(workspace, 'ready', { ...ready, parts });
  }
}
