import { createHash } from 'node:crypto';

/** The first `length` hex digits of a text's SHA-256. */
export const sha256 = (text: string, length = 64): string =>
  createHash('sha256').update(text).digest('hex').slice(0, length);

/** A short hash of a JSON value, for keys. */
export const hashOf = (value: unknown): string => sha256(JSON.stringify(value), 12);
