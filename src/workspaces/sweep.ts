// Removing from a used workspace all that a new one would not hold, so that git writes it anew. Git can't be left to
// judge: it overlooks most of a mode, hard links, special files, changed attributes, and edits that a filter undoes.
import { chmodSync, lstatSync, readdirSync, unlinkSync } from 'node:fs';
import { posix } from 'node:path';
import { remove } from '../os/remove';
import { FOLDER, productsOf, statOf, yieldAtTimes } from './untracked';
import {
  dropRecord,
  type Layer,
  onDisk,
  type Part,
  type RawPath,
  readRecord,
  type Stamps,
  timeOfRecord,
  toRaw,
  type Workspace,
  writeRecord,
} from './workspace';

/** What a checkout is to write. */
export interface Contents {
  parts: Part[];
  /** Submodules that stay empty. */
  unfilled: string[];
  /** `FOLDER` for a folder or a submodule, and for a file its mode and blob. The top folder is `.`. */
  entries: Map<RawPath, string>;
  folderMode: number;
}

const isAttributes = (path: RawPath): boolean => path === '.gitattributes' || path.endsWith('/.gitattributes');
const settingsOf = ({ parts, folderMode }: Contents): string => JSON.stringify([parts[0]?.config, folderMode]);
const folderEntry = (inode: number): string => `${FOLDER} ${inode}`;

/**
 * Whether setup could have left these layers on the new commit. No product may be tracked now or be in a folder that
 * has gone, and no file that setup wrote over may have changed, since setup would write over it again.
 */
export function fitsWith({ entries }: Contents, layers: Layer[]): boolean {
  const isSpent = ({ singleUse, rewritten = [] }: Layer): boolean =>
    singleUse ?? rewritten.some(([path, entry]) => entries.get(path) !== entry);
  if (layers.some(isSpent)) return false;
  const products = productsOf(layers);
  const produced = new Set(products.map(([path]) => path));
  return products.every(([path]) => {
    const folder = posix.dirname(path);
    // Attributes in a tracked folder would change what git writes there.
    return !entries.has(path) && (produced.has(folder) || (entries.get(folder) === FOLDER && !isAttributes(path)));
  });
}

/** The folders whose `.gitattributes` was added, changed or removed. */
function foldersWithNewAttributes(before: Map<RawPath, string>, after: Map<RawPath, string>): Set<RawPath> {
  const files = [...before.keys(), ...after.keys()].filter(isAttributes);
  return new Set(files.filter((path) => before.get(path) !== after.get(path)).map((path) => posix.dirname(path)));
}

/** Leaves the commit's folders, the products, and the files that the last checkout wrote just as this one would. */
export async function sweep(workspace: Workspace, contents: Contents, products: Stamps): Promise<void> {
  const { entries, folderMode } = contents;
  const last = readRecord(workspace, 'written');
  const before = new Map(last?.settings === settingsOf(contents) ? last.entries : []);
  const writtenAt = last ? timeOfRecord(workspace, 'written') : 0;
  await dropRecord(workspace, 'written');
  const converted = foldersWithNewAttributes(before, entries);
  // `writeRepository` replaces each `.git`.
  const skipped = new Set(contents.parts.map(({ prefix }) => `${toRaw(prefix)}.git`));
  const produced = new Set(products.map(([path]) => path));

  // Whatever is done to a file moves its ctime, which no program can set back.
  const isAsWritten = (path: RawPath): boolean =>
    entries.has(path) &&
    before.get(path) === entries.get(path) &&
    lstatSync(onDisk(workspace, path)).ctimeMs < writtenAt;

  let count = 0;
  async function sweepFolder(folder: RawPath, isParentTrusted: boolean): Promise<void> {
    const place = onDisk(workspace, folder);
    let isTrusted = false;
    if (entries.has(folder)) {
      const { mode, ino } = lstatSync(place);
      if (mode !== folderMode) chmodSync(place, folderMode);
      // Moving a folder leaves the ctime of the files in it, so it must still be the same folder.
      isTrusted = isParentTrusted && !converted.has(folder) && before.get(folder) === folderEntry(ino);
    }
    for (const entry of readdirSync(place, { encoding: 'latin1', withFileTypes: true })) {
      const pause = yieldAtTimes(++count);
      if (pause) await pause;
      const path = folder === '.' ? entry.name : `${folder}/${entry.name}`;
      if (skipped.has(path)) continue;
      if (!entry.isDirectory()) {
        if (!produced.has(path) && !(isTrusted && isAsWritten(path))) unlinkSync(onDisk(workspace, path));
      } else if (produced.has(path) || entries.get(path) === FOLDER) await sweepFolder(path, isTrusted);
      else await remove(onDisk(workspace, path));
    }
  }
  await sweepFolder('.', true);
}

/** The tracked files that something has written since `time`, even with the same bytes. */
export async function trackedFilesWrittenSince(workspace: Workspace, time: number): Promise<[RawPath, string][]> {
  const found: [RawPath, string][] = [];
  for (const [index, [path, entry]] of (readRecord(workspace, 'written')?.entries ?? []).entries()) {
    await yieldAtTimes(index + 1);
    if (!entry.startsWith(FOLDER) && (statOf(workspace, path)?.ctimeMs ?? time) >= time) found.push([path, entry]);
  }
  return found;
}

/** For the next sweep. To be called once git has written the files, and before anything else can touch them. */
export function recordWritten(workspace: Workspace, contents: Contents): Promise<void> {
  const entries = [...contents.entries].map(([path, entry]): [RawPath, string] => [
    path,
    entry === FOLDER ? folderEntry(lstatSync(onDisk(workspace, path)).ino) : entry,
  ]);
  return writeRecord(workspace, 'written', { settings: settingsOf(contents), entries });
}
