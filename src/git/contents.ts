// What commits hold, and how they differ.
import { StringDecoder } from 'node:string_decoder';
import { gitIn, type GitRepository, records, runGit, type RunRefs, streamGit } from './git';

export interface FileChange {
  path: string;
  kind: 'added' | 'modified' | 'deleted';
}

const DIFF = ['diff-tree', '-r', '--no-renames', '--ignore-submodules=none'];
const PATHS_PER_COMMAND = 200;

/** Paths in groups that fit on a command line. */
const batches = (paths: string[]): string[][] =>
  Array.from({ length: Math.ceil(paths.length / PATHS_PER_COMMAND) }, (_, index) =>
    paths.slice(index * PATHS_PER_COMMAND, (index + 1) * PATHS_PER_COMMAND),
  );

/** Every path that differs between two commits or trees. A rename is a deletion and an addition. */
export async function changesBetween(refs: RunRefs, from: string, to: string): Promise<FileChange[]> {
  const output = await gitIn(refs, [...DIFF, '--name-status', '-z', from, to, '--']);
  return [...output.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, status, path = '']) => ({
    path,
    kind: status === 'A' ? 'added' : status === 'D' ? 'deleted' : 'modified',
  }));
}

/** A patch of at most `limit` characters. With no `paths`, or none in the list, it covers all. */
export async function diffText(
  { root, env }: RunRefs,
  from: string,
  to: string,
  { limit, paths = [], context = 3 }: { limit: number; paths?: string[]; context?: number },
): Promise<{ text: string; truncated: boolean }> {
  const patch = [...DIFF, '--patch', `--unified=${context}`, '--no-ext-diff', '--no-textconv', from, to, '--'];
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

export const writeBlob = (repository: GitRepository, text: string): Promise<string> =>
  gitIn(repository, ['hash-object', '-w', '--stdin'], { input: text });

/** The exact text of the blob that a ref or a hash names. Undefined if it names none. */
export async function readBlob({ root, env }: GitRepository, name: string): Promise<string | undefined> {
  // A name may come from a workflow's input, and must not be read as revision syntax.
  if (/\.\.|[\s:^~{]/.test(name)) return undefined;
  const { output } = await runGit(root, ['cat-file', '--batch'], { env, input: `${name}\n` });
  const header = /^\w+ blob \d+\n/.exec(output);
  return header ? output.slice(header[0].length, -1) : undefined;
}
