import { createHash } from 'node:crypto';

/** The first `length` hex digits of the SHA-256 of a text or of bytes. */
export const sha256 = (content: string | Uint8Array, length = 64): string =>
  createHash('sha256').update(content).digest('hex').slice(0, length);

/** A short hash of a JSON value, for keys. */
export const hashOf = (value: unknown): string => sha256(JSON.stringify(value), 12);
