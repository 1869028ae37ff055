// Caps a log. A job appends straight to its files, so that it needs no reader, and they are trimmed in place.
import { closeSync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';

const MIB = 1024 * 1024;
export const CAP_BYTES = 32 * MIB;
export const HEAD_BYTES = 4 * MIB;
const TAIL_BYTES = 8 * MIB;

const notice = (dropped: number): string =>
  `\n[execgraph: ${dropped} bytes were dropped here. A log is capped at ${CAP_BYTES / MIB} MiB, and keeps its start and its end.]\n`;

/** What is missing after a log's head, and the length of the notice that stands there instead. */
export interface Gap {
  dropped: number;
  noticeBytes: number;
}

export function readBytes(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(fd, buffer, 0, length, position));
}

export function readGap(fd: number): Gap {
  const text = readBytes(fd, HEAD_BYTES, 200).toString('latin1');
  const dropped = Number(/\d+/.exec(text)?.[0]);
  return text.startsWith(notice(dropped))
    ? { dropped, noticeBytes: notice(dropped).length }
    : { dropped: 0, noticeBytes: 0 };
}

/** Drops the middle of a log that is over the cap. Its writers must be paused, or what they add meanwhile is lost. */
export function trim(file: string): void {
  const fd = openSync(file, 'r+');
  try {
    const { size } = fstatSync(fd);
    if (size <= CAP_BYTES) return;
    const gap = readGap(fd);
    const last = readBytes(fd, size - TAIL_BYTES, TAIL_BYTES);
    const tail = last.subarray(last.subarray(0, MIB).indexOf('\n') + 1);
    const dropped = gap.dropped + size - HEAD_BYTES - gap.noticeBytes - tail.length;
    const replacement = Buffer.concat([Buffer.from(notice(dropped)), tail]);
    // Cutting first means that a reader never finds old bytes behind a new notice.
    ftruncateSync(fd, HEAD_BYTES);
    writeSync(fd, replacement, 0, replacement.length, HEAD_BYTES);
  } finally {
    closeSync(fd);
  }
}
