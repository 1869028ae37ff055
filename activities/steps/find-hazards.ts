// Finds the hazards that a change adds to its base.
import { blobSizes, streamBlobs, textsIn } from '../../src/git/blobs';
import { type Change, type ChangedFile, pathsIn } from '../../src/git/contents';
import type { RunRefs } from '../../src/git/git';
import type { Hazard } from '../../src/policy/account';
import { dependencyFolders, folderOf } from '../../src/policy/work/dependency-folders';
import { MAX_FILE_BYTES } from '../../src/policy/work/hazards';
import { credentialsIn } from '../../src/scan/credentials';
import { FileScanner, type Find, hasMarkers } from '../../src/scan/file-scanner';

export interface Found {
  hazards: Hazard[];
  /** The new folders of dependencies. */
  folders: Set<string>;
  /** The values of the credentials, for hiding them. */
  secrets: string[];
}

interface File {
  path: string;
  blob: string;
}

type FileFind = Find & { file: string };

/** Past either, the remaining files are themselves a hazard. */
const SEARCH_LIMITS = { bytes: 200_000_000, finds: 10_000 };
type Limits = typeof SEARCH_LIMITS;

/** Each makes `git grep` slower. The rest count as new. */
const MAX_LOOKED_UP = 200;

const versions = (files: ChangedFile[], side: 'before' | 'after'): File[] =>
  files.flatMap(({ path, [side]: blob }) => (blob === undefined ? [] : [{ path, blob }]));

/** Without files that were only moved, whose markers are still in them and so excuse no others. */
function replacedVersions(files: ChangedFile[]): File[] {
  const kept = new Set(files.map(({ after }) => after));
  return versions(
    files.filter(({ kind, before }) => kind !== 'deleted' || !kept.has(before)),
    'before',
  );
}

/** Most changes are cleared by their patch, with no further git command. It may suspect too much, never too little. */
function isClean(patch: string): boolean {
  const lines = patch.split('\n');
  if (lines.some((line) => line.startsWith('Binary files '))) return false;
  const text = lines.flatMap((line) => (line.startsWith('+') || line.startsWith(' ') ? line.slice(1) : [])).join('\n');
  return !hasMarkers(text) && credentialsIn(text).length === 0;
}

/** Without those that the base tracks, where they are or before a move. */
async function newFolders(
  refs: RunRefs,
  base: string,
  added: File[],
  isMoved: (file: File) => boolean,
): Promise<Map<string, File[]>> {
  const folders = [...dependencyFolders(added)].filter(([, files]) => files.filter(isMoved).length <= files.length / 2);
  const tracked = await pathsIn(
    refs,
    base,
    folders.map(([folder]) => folder.slice(0, -1)),
  );
  return new Map(folders.filter(([folder]) => !tracked.has(folder.slice(0, -1))));
}

async function search(
  refs: RunRefs,
  files: File[],
  sizeOf: (file: File) => number,
  limits: Limits,
): Promise<{ finds: FileFind[]; unsearched: string[] }> {
  const [finds, unsearched] = [[] as FileFind[], new Set<string>()];
  let bytes = 0;
  // Small files come first, since they are the ones that people write.
  const within = files
    .toSorted((a, b) => sizeOf(a) - sizeOf(b))
    .filter((file) => {
      bytes += sizeOf(file);
      if (bytes > limits.bytes) unsearched.add(file.path);
      return bytes <= limits.bytes;
    });
  await streamBlobs(refs, within, ({ path: file }) => {
    return new FileScanner(file, (find) => {
      if (finds.length < limits.finds) finds.push({ ...find, file });
      else unsearched.add(file);
    });
  });
  return { finds, unsearched: [...unsearched] };
}

/** The first new marker of each file. Each old one excuses one like it: in its own file, or else where it has moved. */
function newMarkers(now: FileFind[], before: FileFind[]): FileFind[] {
  const except = (finds: FileFind[], others: FileFind[], keyOf: (find: FileFind) => string): FileFind[] => {
    const left = new Map<string, number>();
    for (const key of others.map(keyOf)) left.set(key, (left.get(key) ?? 0) + 1);
    return finds.filter((find) => {
      const count = left.get(keyOf(find)) ?? 0;
      left.set(keyOf(find), count - 1);
      return count <= 0;
    });
  };
  const anywhere = ({ values }: FileFind): string => values.join();
  const inFile = (find: FileFind): string => `${find.file}\0${anywhere(find)}`;
  const added = except(except(now, before, inFile), except(before, now, inFile), anywhere);
  return added.filter(({ file }, index) => file !== added[index - 1]?.file);
}

/** Without those that the base has, in a changed file or in any other. */
async function newCredentials(refs: RunRefs, base: string, now: FileFind[], before: FileFind[]): Promise<FileFind[]> {
  const old = new Set(before.flatMap(({ values }) => values));
  const unknown = new Set(now.flatMap(({ values }) => values).filter((value) => !old.has(value)));
  const elsewhere = await textsIn(refs, base, [...unknown].slice(0, MAX_LOOKED_UP));
  return now.filter(({ values }) => values.some((value) => unknown.has(value) && !elsewhere.has(value)));
}

/** `old` are the base's versions of the changed files. */
async function inContents(
  refs: RunRefs,
  base: string,
  files: File[],
  old: File[],
  limits: Limits,
): Promise<Omit<Found, 'folders'>> {
  const sizes = await blobSizes(refs, [...new Set([...files, ...old].map(({ blob }) => blob))]);
  const sizeOf = ({ blob }: File): number => sizes.get(blob) ?? 0;
  const wasLarge = new Set(old.filter((file) => sizeOf(file) > MAX_FILE_BYTES).map(({ path }) => path));
  const isLarge = (file: File): boolean => sizeOf(file) > MAX_FILE_BYTES && !wasLarge.has(file.path);
  const others = files.filter((file) => !isLarge(file));
  const { finds, unsearched } = await search(refs, others, sizeOf, limits);
  const before = finds.length > 0 ? (await search(refs, old, sizeOf, limits)).finds : [];
  const only = (kind: Find['kind']): [FileFind[], FileFind[]] => [
    finds.filter((find) => find.kind === kind),
    before.filter((find) => find.kind === kind),
  ];
  const credentials = await newCredentials(refs, base, ...only('credential'));
  const hazards: Hazard[] = [
    ...[...credentials, ...newMarkers(...only('conflict_markers'))].map(({ values, ...hazard }) => hazard),
    ...files.filter(isLarge).map((file) => ({ kind: 'large_file' as const, file: file.path, bytes: sizeOf(file) })),
    ...unsearched.slice(0, 1).map((file) => ({ kind: 'unsearched' as const, file, files: unsearched.length })),
  ];
  return { hazards, secrets: credentials.flatMap(({ values }) => values) };
}

export async function findHazards(refs: RunRefs, base: string, change: Change, limits = SEARCH_LIMITS): Promise<Found> {
  const oldBlobs = new Set(change.files.map(({ before }) => before));
  const isMoved = ({ blob }: File): boolean => oldBlobs.has(blob);
  const added = change.files.filter(({ kind }) => kind === 'added');
  const contents = await newFolders(refs, base, versions(added, 'after'), isMoved);
  const folders = new Set(contents.keys());
  const written = versions(change.files, 'after').filter((file) => !isMoved(file) && !folderOf(folders, file.path));
  const { hazards, secrets } =
    written.length === 0 || (change.patch !== undefined && isClean(change.patch))
      ? { hazards: [], secrets: [] }
      : await inContents(refs, base, written, replacedVersions(change.files), limits);
  const installed = [...contents].map(([file, { length }]): Hazard => ({ kind: 'dependencies', file, files: length }));
  return { hazards: [...hazards, ...installed], folders, secrets };
}
