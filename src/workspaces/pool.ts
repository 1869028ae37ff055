// Who holds which workspace. A lease is a symbolic link that names its holder: creating one is atomic.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readlink, rename, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../errors';
import { ifPresent } from '../os/files';
import { removeTree } from '../os/remove';
import { removeMarker } from './marker';
import { dropRecord, type Pool, readRecord, type Workspace } from './workspace';

interface PoolEntry {
  workspace: Workspace;
  holder?: string;
}

const workspaceAt = (pool: Pool, name: string): Workspace => ({
  path: join(pool.dir, name, 'work'),
  parentDir: join(pool.dir, name),
});
const leaseFile = ({ parentDir }: Workspace): string => join(parentDir, 'lease');

async function entriesOf(pool: Pool): Promise<PoolEntry[]> {
  const names = ((await ifPresent(readdir(pool.dir))) ?? []).filter((name) => /^\d+$/.test(name));
  return Promise.all(
    names.map(async (name) => {
      const workspace = workspaceAt(pool, name);
      const target = await ifPresent(readlink(leaseFile(workspace)));
      return { workspace, holder: target && (JSON.parse(target) as string) };
    }),
  );
}

async function claim(workspace: Workspace, holder: string): Promise<boolean> {
  await mkdir(workspace.path, { recursive: true, mode: 0o700 });
  try {
    await symlink(JSON.stringify(holder), leaseFile(workspace));
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

/** The holder's workspace: the one it has, else a free one (used ones first), else a new one. `checkOut` fills it. */
export function acquireWorkspace(pool: Pool, holder: string): Promise<Workspace> {
  return pool.locks.leasing.run(async () => {
    const entries = await entriesOf(pool);
    const held = entries.find((entry) => entry.holder === holder);
    if (held) return held.workspace;
    const reusable = ({ parentDir }: Workspace): number =>
      ['layers.json', 'indexes'].filter((record) => existsSync(join(parentDir, record))).length;
    const free = entries.filter((entry) => entry.holder === undefined).map((entry) => entry.workspace);
    for (const workspace of free.sort((a, b) => reusable(b) - reusable(a))) {
      if (await claim(workspace, holder)) return workspace;
    }
    for (let number = entries.length + 1; ; number++) {
      const workspace = workspaceAt(pool, String(number));
      if (await claim(workspace, holder)) return workspace;
    }
  });
}

export const isEmpty = async ({ path }: Workspace): Promise<boolean> => (await readdir(path)).length === 0;

/** The holder's workspace, once it holds a complete checkout. */
export async function findWorkspace(pool: Pool, holder: string): Promise<Workspace | undefined> {
  const entry = (await entriesOf(pool)).find((each) => each.holder === holder);
  return entry && readRecord(entry.workspace, 'ready') && entry.workspace;
}

/** The leased workspaces that hold a complete checkout, and so may hold work. */
export async function leasedWorkspaces(pool: Pool): Promise<{ holder: string; workspace: Workspace }[]> {
  const found = [];
  for (const { holder, workspace } of await entriesOf(pool)) {
    if (holder !== undefined && readRecord(workspace, 'ready')) found.push({ holder, workspace });
  }
  return found;
}

/** Gives the holder's workspace back. Its jobs must have ended, and its work be saved. */
export function releaseWorkspace(pool: Pool, holder: string): Promise<void> {
  return pool.locks.leasing.run(async () => {
    for (const { workspace } of (await entriesOf(pool)).filter((entry) => entry.holder === holder)) {
      await removeMarker(workspace);
      await dropRecord(workspace, 'ready');
      await rm(leaseFile(workspace), { force: true });
    }
  });
}

/** Removes the holder's workspace, so that nothing of it is reused. Its jobs must have ended. */
export async function discardWorkspace(pool: Pool, holder: string): Promise<void> {
  const discarded = join(pool.dir, `discarded-${randomUUID()}`);
  await pool.locks.leasing.run(async () => {
    const entry = (await entriesOf(pool)).find((each) => each.holder === holder);
    if (entry) await rename(entry.workspace.parentDir, discarded);
  });
  await removeTree(discarded);
}

export function removeAll(pool: Pool): Promise<void> {
  return pool.locks.leasing.run(async () => {
    // The `ready` records go first, so that a half-removed workspace is not taken for work that deletes files.
    for (const { workspace } of await entriesOf(pool)) await dropRecord(workspace, 'ready');
    await removeTree(pool.dir);
  });
}
