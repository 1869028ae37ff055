// What commits hold, and how they differ.
import { StringDecoder } from 'node:string_decoder';
import { LONGEST_CREDENTIAL } from '../scan/credentials';
import type { Redact } from '../text/redact';
import { gitIn, type GitRepository, records, type RunRefs, streamGit } from './git';

export interface FileChange {
  path: string;
  kind: 'added' | 'modified' | 'deleted';
}

/** With the ids of its blobs. A submodule has none. */
export interface ChangedFile extends FileChange {
  before?: string;
  after?: string;
}

export interface Change {
  files: ChangedFile[];
  /** Only if it is short. A file over `SHORT_PATCH_BYTES` is in it as a binary one. */
  patch?: string;
}

const SHORT_PATCH_BYTES = 1_000_000;
const PATCH = ['--patch', '--no-ext-diff', '--no-textconv'];
const DIFF = ['diff-tree', '-r', '--no-renames', '--ignore-submodules=none'];
const PATHS_PER_COMMAND = 200;

/** Paths in groups that fit on a command line. */
const batches = (paths: string[]): string[][] =>
  Array.from({ length: Math.ceil(paths.length / PATHS_PER_COMMAND) }, (_, index) =>
    paths.slice(index * PATHS_PER_COMMAND, (index + 1) * PATHS_PER_COMMAND),
  );

const kindOf = (status?: string): FileChange['kind'] =>
  status === 'A' ? 'added' : status === 'D' ? 'deleted' : 'modified';

/** Every path that differs between two commits or trees. A rename is a deletion and an addition. */
export async function changesBetween(refs: RunRefs, from: string, to: string): Promise<FileChange[]> {
  const output = await gitIn(refs, [...DIFF, '--name-status', '-z', from, to, '--']);
  return [...output.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, status, path = '']) => ({ path, kind: kindOf(status) }));
}

function changedFiles(raw: string): ChangedFile[] {
  const blob = (mode = '', id?: string): string | undefined => (/^1[02]/.test(mode) ? id : undefined);
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]+)\0/g)].map(
    ([, oldMode, newMode, oldId, newId, status, path = '']) => ({
      path,
      kind: kindOf(status),
      before: blob(oldMode, oldId),
      after: blob(newMode, newId),
    }),
  );
}

/** The same paths with their blobs, and the patch. As a rule that takes one git command. */
export async function readChange(refs: RunRefs, from: string, to: string): Promise<Change> {
  const list = [...DIFF, '--raw', '-z'];
  const options = {
    env: refs.env,
    config: [`core.bigFileThreshold=${SHORT_PATCH_BYTES}`],
    // Git loads a new file whole, only to say that it is binary. With this limit it gives up instead.
    variables: { GIT_ALLOC_LIMIT: '32m' },
    okCodes: [128],
  };
  const chunks: Buffer[] = [];
  let bytes = 0;
  const code = await streamGit(refs.root, [...list, ...PATCH, from, to, '--'], options, (chunk) => {
    chunks.push(chunk);
    return (bytes += chunk.length) <= SHORT_PATCH_BYTES;
  });
  if (code !== 0 || bytes > SHORT_PATCH_BYTES)
    return { files: changedFiles(await gitIn(refs, [...list, from, to, '--'])) };
  const output = Buffer.concat(chunks).toString();
  const end = output.indexOf('\0\0') + 1;
  return { files: changedFiles(output.slice(0, end)), patch: output.slice(end + 1) };
}

/** Those of the files or folders that the commit has. */
export async function pathsIn(refs: GitRepository, commit: string, paths: string[]): Promise<Set<string>> {
  const found: string[] = [];
  for (const batch of batches(paths))
    found.push(...records(await gitIn(refs, ['ls-tree', '--name-only', '-z', commit, '--', ...batch])));
  return new Set(found);
}

/** Those of the checkout's files that one of the commits has as they are now, by git's rules for line ends and filters. */
export async function unchangedIn(refs: GitRepository, commits: string[], paths: string[]): Promise<Set<string>> {
  const found = new Set<string>();
  for (const batch of batches(paths)) {
    const ids = records(await gitIn(refs, ['hash-object', '--', ...batch]), '\n');
    const now = new Map(batch.map((path, position) => [path, ids[position]]));
    for (const commit of commits) {
      // HEAD may be a branch with no commit yet.
      const listed = await gitIn(refs, ['ls-tree', '-z', commit, '--', ...batch], { okCodes: [128] });
      for (const [, id, path = ''] of listed.matchAll(/ blob (\w+)\t([^\0]+)\0/g))
        if (now.get(path) === id) found.add(path);
    }
  }
  return found;
}

/**
 * A patch of at most `limit` characters. With no `paths`, or none in the list, it covers all.
 * With `moves`, a moved file has only its changed lines.
 */
export async function diffText(
  { root, env }: RunRefs,
  from: string,
  to: string,
  { limit, paths = [], context = 3, moves }: { limit: number; paths?: string[]; context?: number; moves?: boolean },
): Promise<{ text: string; truncated: boolean }> {
  const patch = [...DIFF, ...PATCH, ...(moves ? ['--find-renames'] : []), `--unified=${context}`, from, to, '--'];
  const decoder = new StringDecoder();
  let text = '';
  for (const batch of paths.length > 0 ? batches(paths) : [[]]) {
    await streamGit(root, [...patch, ...batch], { env, config: ['core.bigFileThreshold=32m'] }, (chunk) => {
      text += decoder.write(chunk);
      return text.length <= limit;
    });
    if (text.length > limit) return { text: text.slice(0, limit).replace(/[\ud800-\udbff]$/, ''), truncated: true };
  }
  return { text, truncated: false };
}

/** A patch for someone to read. More is read than is kept, so that no credential is cut in half before it is hidden. */
export async function redactedDiff(
  refs: RunRefs,
  from: string,
  to: string,
  { limit, redact }: { limit: number; redact: Redact },
): Promise<{ text: string; truncated: boolean; redacted: boolean }> {
  const read = await diffText(refs, from, to, { limit: limit + LONGEST_CREDENTIAL, moves: true });
  const text = redact(read.text);
  const end = Math.min(limit, Math.max(0, text.length - (read.truncated ? LONGEST_CREDENTIAL : 0)));
  return {
    text: text.slice(0, end).replace(/[\ud800-\udbff]$/, ''),
    truncated: end < text.length,
    redacted: text !== read.text,
  };
}

/** Those of the files that still hold conflict markers. */
export async function filesWithMarkers(refs: RunRefs, commit: string, files: string[]): Promise<string[]> {
  const grep = ['grep', '--no-color', '-lzIE', '-e', '^(<{7,}|>{7,}) ', commit, '--'];
  const found: string[] = [];
  for (const batch of batches(files)) found.push(...records(await gitIn(refs, [...grep, ...batch], { okCodes: [1] })));
  return found.map((name) => name.slice(commit.length + 1));
}

/** How many lines a file has in a commit, or undefined if it is no file there. */
export async function lineCount({ root, env }: RunRefs, commit: string, path: string): Promise<number | undefined> {
  if (path.includes('\0')) return undefined;
  let newlines = 0;
  let unfinished = false;
  const code = await streamGit(root, ['cat-file', 'blob', `${commit}:${path}`], { env, okCodes: [128] }, (chunk) => {
    for (let at = chunk.indexOf('\n'); at >= 0; at = chunk.indexOf('\n', at + 1)) newlines++;
    unfinished = chunk.at(-1) !== 0x0a;
    return true;
  });
  return code === 0 ? newlines + Number(unfinished) : undefined;
}
