// What a setup step did to the workspace's `.git`, which every checkout writes anew. A reused step must leave the same.
import { chmodSync, lstatSync, readdirSync, readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { hasRealFolder, writeRealFile } from '../os/files';
import type { GitFile, Layer, Workspace } from './workspace';

/** Tools such as husky and pre-commit write these. They mean the same on any commit. */
const SETTINGS = ['config', 'hooks', 'info'];
const REFS = ['refs', 'packed-refs', 'shallow'];
const MAX_BYTES = 100_000;

const gitPath = ({ path }: Workspace, name: string): string => join(path, '.git', name);

function filesWrittenSince(workspace: Workspace, names: string[], time: number): [string, Stats][] {
  return names.flatMap((name): [string, Stats][] => {
    const file = lstatSync(gitPath(workspace, name), { throwIfNoEntry: false });
    if (!file?.isDirectory()) return file && file.ctimeMs >= time ? [[name, file]] : [];
    const inside = readdirSync(gitPath(workspace, name)).map((entry) => join(name, entry));
    return filesWrittenSince(workspace, inside, time);
  });
}

/** Undefined if writing files again would not repeat what was done, as when a ref was made. */
export function gitFilesWrittenSince(workspace: Workspace, time: number): GitFile[] | undefined {
  if (!hasRealFolder(workspace.path, '.git')) return undefined;
  const settings = filesWrittenSince(workspace, SETTINGS, time);
  const arePlain = settings.every(([, file]) => file.isFile() && file.size <= MAX_BYTES);
  if (!arePlain || filesWrittenSince(workspace, REFS, time).length > 0) return undefined;
  return settings.map(([name, { mode }]) => ({ name, mode, bytes: readFileSync(gitPath(workspace, name), 'latin1') }));
}

export function writeGitFiles(workspace: Workspace, layers: Layer[]): void {
  for (const { name, mode, bytes } of layers.flatMap(({ gitFiles = [] }) => gitFiles)) {
    writeRealFile(workspace.path, join('.git', name), Buffer.from(bytes, 'latin1'));
    chmodSync(gitPath(workspace, name), mode);
  }
}
