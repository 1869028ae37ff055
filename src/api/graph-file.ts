import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { badInput, hasCode, messageOf } from '../errors';
import { describeProblems, parseGraph } from '../graph/load';
import type { Graph } from '../graph/model';
import { MAX_BYTES } from '../graph/yaml-events';
import { shellWord } from '../text/escape';

export const DEFAULT_GRAPH_FILE = 'execution-graph.yaml';

export function whyUnreadable(error: unknown): string {
  if (hasCode(error, 'ENOENT')) {
    return 'there is no such file. `execgraph init` writes a starter graph, and `execgraph import` compiles a plan.';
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

export async function loadGraph(path = DEFAULT_GRAPH_FILE): Promise<{ graph: Graph; warnings: string[] }> {
  const text = await readText(path).catch((error: unknown) => {
    throw badInput(`Cannot read ${path}: ${whyUnreadable(error)}`);
  });
  const parsed = parseGraph(text, path);
  if (parsed.kind === 'graph') return { graph: parsed.graph, warnings: parsed.warnings };
  const format = (await import('../import/detect')).detectFormat(text);
  if (!format) throw badInput(describeProblems(parsed.problems));
  throw badInput(
    `${path} is not an execution graph. It looks like a plan (${format.label}); compile it first:\n` +
      `  execgraph import ${shellWord(path.replace(/^-/, './-'))} -o ${DEFAULT_GRAPH_FILE}`,
  );
}

/** The same for a plan however an editor or git saved it. */
export const hashSource = (text: string): string =>
  createHash('sha256')
    .update(text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n'))
    .digest('hex');

/** Says so when the approved plan is no longer the one that the graph was compiled from. */
export async function sourceWarning({ project }: Graph, root: string): Promise<string | undefined> {
  const { source, sourceHash } = project;
  if (source === undefined || sourceHash === undefined) return undefined;
  try {
    if (hashSource(await readText(resolve(root, source))) === sourceHash) return undefined;
    return `${source} has changed since this graph was imported from it. To take up the changes, use \`execgraph import\` again.`;
  } catch (error) {
    const why = hasCode(error, 'ENOENT') ? 'it is missing.' : messageOf(error);
    return `Cannot tell whether ${source} has changed since this graph was imported from it: ${why}`;
  }
}
