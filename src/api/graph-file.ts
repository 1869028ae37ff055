import { resolve } from 'node:path';
import { badInput, hasCode, messageOf } from '../errors';
import { describeProblems, parseGraph, type Problem } from '../graph/load';
import type { Graph } from '../graph/model';
import { sha256 } from '../os/hash';
import { readText, whyUnreadable } from '../os/read-text';
import type { Tell } from '../os/tell';
import type { Plan } from '../policy/plan';
import type { Run } from '../store/runs';
import { shellWord } from '../text/escape';

export const DEFAULT_GRAPH_FILE = 'execution-graph.yaml';

/** The file that the run's plan was last read from, if any. `name` is from the root of the repository. */
export function graphFileOf({ refs, record }: Run, plan: Plan): { name: string; path: string } | undefined {
  const name = plan.graphFile ?? record.graphFile;
  return name ? { name, path: resolve(refs.root, name) } : undefined;
}

export async function loadGraph(path = DEFAULT_GRAPH_FILE): Promise<{ graph: Graph; warnings: string[] }> {
  const text = await readText(path).catch((error: unknown) => {
    throw badInput(`Cannot read ${path}: ${whyUnreadable(error)}`);
  });
  const parsed = parseGraph(text, path);
  if (parsed.kind === 'graph') return { graph: parsed.graph, warnings: parsed.warnings };
  throw await refusalOf(path, text, parsed.problems);
}

/** The error for a file that is no valid graph. */
export async function refusalOf(path: string, text: string, problems: Problem[]): Promise<Error> {
  const format = (await import('../import/detect')).detectFormat(text);
  if (!format) return badInput(describeProblems(problems));
  return badInput(
    `${path} is not an execution graph. It looks like a plan (${format.label}); compile it first:\n` +
      `  execgraph import ${shellWord(path.replace(/^-/, './-'))} -o ${DEFAULT_GRAPH_FILE}`,
  );
}

export async function loadGraphAndWarn(path: string, tell: Tell): Promise<Graph> {
  const { graph, warnings } = await loadGraph(path);
  for (const warning of warnings) tell(`Warning: ${warning}`);
  return graph;
}

/** The hash is the same however an editor or git saved the plan. */
export const hashSource = (text: string): string => sha256(text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n'));

/** A warning, if the approved plan is no longer the one that the graph was compiled from. */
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
