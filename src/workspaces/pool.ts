// Who holds which workspace. A lease is a symbolic link that names its holder: it is made whole, or not at all.
import { existsSync } from 'node:fs';
import { mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../errors';
import { ifPresent } from '../os/files';
import { inTurn } from '../os/mutex';
import { removeStubborn } from '../os/remove';
import { dropRecord, type Pool, readRecord, type Workspace } from './workspace';

interface Slot {
  workspace: Workspace;
  holder?: string;
}

const workspaceAt = (pool: Pool, name: string): Workspace => ({
  path: join(pool.dir, name, 'work'),
  home: join(pool.dir, name),
});
const leaseOf = ({ home }: Workspace): string => join(home, 'lease');

async function slotsOf(pool: Pool): Promise<Slot[]> {
  const names = ((await ifPresent(readdir(pool.dir))) ?? []).filter((name) => /^\d+$/.test(name));
  return Promise.all(
    names.map(async (name) => {
      const workspace = workspaceAt(pool, name);
      const target = await ifPresent(readlink(leaseOf(workspace)));
      return { workspace, holder: target && (JSON.parse(target) as string) };
    }),
  );
}

async function claim(workspace: Workspace, holder: string): Promise<boolean> {
  await mkdir(workspace.path, { recursive: true, mode: 0o700 });
  try {
    await symlink(JSON.stringify(holder), leaseOf(workspace));
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

/** The holder's workspace: the one it has, else the warmest free one, else a new one. `checkOut` fills it. */
export function lease(pool: Pool, holder: string): Promise<Workspace> {
  return inTurn(pool.dir, async () => {
    const slots = await slotsOf(pool);
    const held = slots.find((slot) => slot.holder === holder);
    if (held) return held.workspace;
    const warmth = ({ home }: Workspace): number =>
      ['layers.json', 'seeds.json'].filter((record) => existsSync(join(home, record))).length;
    const free = slots.filter((slot) => slot.holder === undefined).map((slot) => slot.workspace);
    for (const workspace of free.sort((a, b) => warmth(b) - warmth(a))) {
      if (await claim(workspace, holder)) return workspace;
    }
    for (let number = slots.length + 1; ; number++) {
      const workspace = workspaceAt(pool, String(number));
      if (await claim(workspace, holder)) return workspace;
    }
  });
}

export const isNew = async ({ path }: Workspace): Promise<boolean> => (await readdir(path)).length === 0;

/** The holder's workspace, once it holds a whole checkout. */
export async function leased(pool: Pool, holder: string): Promise<Workspace | undefined> {
  const slot = (await slotsOf(pool)).find((each) => each.holder === holder);
  return slot && (await readRecord(slot.workspace, 'ready')) && slot.workspace;
}

/** The leased workspaces that hold a whole checkout, and so may hold work. */
export async function leases(pool: Pool): Promise<{ holder: string; workspace: Workspace }[]> {
  const found = [];
  for (const { holder, workspace } of await slotsOf(pool)) {
    if (holder !== undefined && (await readRecord(workspace, 'ready'))) found.push({ holder, workspace });
  }
  return found;
}

/** Gives the holder's workspace back. Its jobs must have ended, and its work be saved. */
export function release(pool: Pool, holder: string): Promise<void> {
  return inTurn(pool.dir, async () => {
    for (const { workspace } of (await slotsOf(pool)).filter((slot) => slot.holder === holder)) {
      await dropRecord(workspace, 'ready');
      await rm(leaseOf(workspace), { force: true });
    }
  });
}

export function removeAll(pool: Pool): Promise<void> {
  return inTurn(pool.dir, async () => {
    // The markers go first, so that a half-removed workspace is not taken for work that deletes files.
    for (const { workspace } of await slotsOf(pool)) await dropRecord(workspace, 'ready');
    await removeStubborn(pool.dir);
  });
}
