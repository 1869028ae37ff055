// Reading a file that a user wrote: a graph, a plan or the config.
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { hasCode, messageOf } from '../errors';
import { MAX_BYTES } from '../graph/yaml-events';

export function whyUnreadable(error: unknown): string {
  if (hasCode(error, 'ENOENT')) {
    return 'there is no such file. `execgraph draft` writes a graph for a goal, `execgraph init` a starter, and `execgraph import` compiles a plan.';
  }
  if (hasCode(error, 'EISDIR')) return 'it is a folder. Name the graph file.';
  if (hasCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')) return 'it is not UTF-8 text. Save it as UTF-8.';
  return messageOf(error);
}

/** Reads no further than the limit, so that an endless file is refused too. */
export async function readText(path: string): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES }));
  if (bytes.length > MAX_BYTES) throw new Error('it is larger than the limit of 10 MB.');
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
}
