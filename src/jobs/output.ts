// Reading what a job printed, in bounded memory. Bytes that are not UTF-8 become U+FFFD.
import { closeSync, existsSync, fstatSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { redactorFrom } from '../text/checksums';
import type { Redact } from '../text/redact';
import { readJobRecord } from './folder';
import { credentialRedactor } from './known-credentials';
import { type Gap, HEAD_BYTES, readBytes, readGap } from './log-cap';

export const STREAMS = ['stdout', 'stderr'] as const;
export type Stream = (typeof STREAMS)[number];

/** A longer line is cut here, and ends in `…`. */
const MAX_LINE_LENGTH = 4 * 1024 * 1024;
const CHUNK_BYTES = 64 * 1024;
const POLL_MS = 50;

export const outputFile = (dir: string, stream: Stream): string => join(dir, stream);

/** Redacts the secrets of the job's own environment, which may differ from this process's, and likely credentials. */
export function jobRedactor(dir: string): Redact {
  const hideEnvironment = redactorFrom(readJobRecord(dir, 'claim')?.secrets ?? []);
  const hideCredentials = credentialRedactor(dirname(dir));
  return (text) => hideCredentials(hideEnvironment(text));
}

/** What the job's sandbox has refused, each with the line that would allow it. */
export const sandboxRefusals = (dir: string): string[] =>
  (readJobRecord(dir, 'sandbox')?.refusals ?? []).map((text) => jobRedactor(dir)(text));

/** The last `bytes` of a stream at most; empty if there is none. */
export function outputTail(dir: string, stream: Stream, bytes: number): string {
  const file = outputFile(dir, stream);
  if (!existsSync(file)) return '';
  const fd = openSync(file, 'r');
  try {
    const { size } = fstatSync(fd);
    const text = readBytes(fd, Math.max(0, size - bytes), Math.min(size, bytes)).toString();
    // The cut may have fallen inside a character.
    return size > bytes ? text.replace(/^\ufffd{1,3}/, '') : text;
  } finally {
    closeSync(fd);
  }
}

/** A stream's lines, without their endings. With `follow` it waits for more until that aborts, then reads the rest. */
export async function* outputLines(
  dir: string,
  stream: Stream,
  options: { follow?: AbortSignal } = {},
): AsyncIterable<string> {
  const decoder = new StringDecoder();
  const finish = (line: string): string =>
    line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line.replace(/\r$/, '');
  let line = '';
  for await (const chunk of chunks(outputFile(dir, stream), () => options.follow?.aborted === false)) {
    for (const [index, piece] of decoder.write(chunk).split('\n').entries()) {
      if (index > 0) {
        yield finish(line);
        line = '';
      }
      if (line.length <= MAX_LINE_LENGTH) line += piece;
    }
  }
  line += decoder.end();
  if (line) yield finish(line);
}

async function* chunks(file: string, isFollowing: () => boolean): AsyncIterable<Buffer> {
  while (!existsSync(file)) {
    if (!isFollowing()) return;
    await sleep(POLL_MS);
  }
  const fd = openSync(file, 'r');
  try {
    let position = 0;
    let gap = readGap(fd);
    for (;;) {
      const following = isFollowing();
      const chunk = readBytes(fd, position, CHUNK_BYTES);
      const latest = readGap(fd);
      if (latest.dropped > gap.dropped) {
        position = afterTrim(position, gap, latest);
        gap = latest;
      } else if (chunk.length > 0) {
        position += chunk.length;
        yield chunk;
        // A long log must not starve the process's other work, such as heartbeats.
        await nextTurn();
      } else if (following) await sleep(POLL_MS);
      else return;
    }
  } finally {
    closeSync(fd);
  }
}

/** Where the byte that was at `position` is now, or the notice if it was dropped. */
function afterTrim(position: number, before: Gap, after: Gap): number {
  if (position <= HEAD_BYTES) return position;
  const intoTail = position - HEAD_BYTES - before.noticeBytes + before.dropped - after.dropped;
  return intoTail < 0 ? HEAD_BYTES : HEAD_BYTES + after.noticeBytes + intoTail;
}
