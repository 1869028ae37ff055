// Reading many blobs with one git command, in bounded memory. Their text is `latin1`, which keeps every byte.
import { gitIn, type GitRepository, records, streamGit } from './git';

export interface BlobReader {
  write(text: string): void;
  end(): void;
}

const lines = (items: readonly string[]): string => items.map((item) => `${item}\n`).join('');

export async function blobSizes(repository: GitRepository, blobs: readonly string[]): Promise<Map<string, number>> {
  const output = await gitIn(repository, ['cat-file', '--batch-check', '--buffer'], { input: lines(blobs) });
  return new Map([...output.matchAll(/^(\w+) blob (\d+)$/gm)].map(([, blob = '', size]) => [blob, Number(size)]));
}

/** Hands each file's blob to a reader of its own, in order. */
export async function streamBlobs<File extends { blob: string }>(
  { root, env }: GitRepository,
  files: readonly File[],
  readerOf: (file: File) => BlobReader,
): Promise<void> {
  if (files.length === 0) return;
  let [header, next] = ['', 0];
  /** `left` counts the newline that follows each blob. */
  let open: { reader: BlobReader; left: number } | undefined;
  const options = { env, input: lines(files.map(({ blob }) => blob)), config: ['core.bigFileThreshold=1m'] };
  await streamGit(root, ['cat-file', '--batch', '--buffer'], options, (chunk) => {
    for (let at = 0; at < chunk.length;) {
      if (open) {
        const taken = Math.min(open.left, chunk.length - at);
        open.left -= taken;
        open.reader.write(chunk.toString('latin1', at, at + taken - Number(open.left === 0)));
        at += taken;
        if (open.left > 0) break;
        open.reader.end();
        open = undefined;
      }
      const end = chunk.indexOf('\n', at);
      header += chunk.toString('latin1', at, end < 0 ? undefined : end);
      if (end < 0) break;
      const [size, file] = [/ blob (\d+)$/.exec(header)?.[1], files[next]];
      if (size === undefined || !file) return false;
      open = { reader: readerOf(file), left: Number(size) + 1 };
      [header, next, at] = ['', next + 1, end + 1];
    }
    return true;
  });
  if (next < files.length) throw new Error(`git could not read a file: ${header}`);
}

/** Those of the texts that some file of the commit holds. None may span lines. */
export async function textsIn(repository: GitRepository, commit: string, texts: string[]): Promise<Set<string>> {
  if (texts.length === 0) return new Set();
  const plain = ['--no-color', '--no-line-number', '--no-column', '-h'];
  const grep = ['grep', ...plain, '--text', '--only-matching', '--fixed-strings', '-f', '-', commit, '--'];
  const input = Buffer.from(lines(texts), 'latin1');
  return new Set(records(await gitIn(repository, grep, { input, encoding: 'latin1', okCodes: [1] }), '\n'));
}
