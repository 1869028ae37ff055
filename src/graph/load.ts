import { isObject } from '../text/json';
import { conform } from './conform';
import { buildGraph, buildNode } from './defaults';
import type { Graph } from './model';
import type { Problem } from './problems';
import { resolveReferences, type WrittenNodes } from './references';
import { nodeSchema, settingsSchema, type WrittenSettings } from './schema';
import { validate, warningsOf } from './validate';
import { YamlSource } from './yaml-source';

export { describeProblems, type Problem } from './problems';

export const MAX_NODES = 2000;

export type ParsedGraph =
  { kind: 'graph'; graph: Graph; warnings: string[] } | { kind: 'invalid'; problems: Problem[] };

function readSettings(source: YamlSource): WrittenSettings {
  const holdsAnchors = (key: string): boolean =>
    key.startsWith('x-') || (!(key.toLowerCase() in settingsSchema.shape) && source.isAliased([key]));
  const entries = source.entriesAt([]).filter(([key]) => !holdsAnchors(key));
  return conform(settingsSchema, Object.fromEntries(entries), [], source.report);
}

function readNodes(source: YamlSource): WrittenNodes {
  const entries = source.entriesAt(['nodes']);
  let fault: string | undefined;
  if (entries.length === 0) {
    fault = 'The graph has no nodes. Under "nodes:", give each one an id and a goal_condition.';
  } else if (!isObject(source.valueAt(['nodes']))) {
    fault = 'nodes must be a mapping from each id to its node, not a list. Write "api:" in place of "- id: api".';
  } else if (entries.length > MAX_NODES) {
    fault = `The graph has ${entries.length} nodes, and the limit is 2,000. Split it, or group its nodes.`;
  }
  if (fault) source.report(['nodes'], fault);
  return new Map(
    fault ? [] : entries.map(([id, node]) => [id, conform(nodeSchema, node, ['nodes', id], source.report)]),
  );
}

/** Reads a graph from YAML or JSON, and finds all of its problems at once. */
export function parseGraph(text: string, fileName: string): ParsedGraph {
  const source = new YamlSource(text, fileName);
  const invalid = (): ParsedGraph => ({ kind: 'invalid', problems: source.problems });
  if (!source.readable) return invalid();
  if (!isObject(source.value)) {
    const found = source.value === null ? 'The file is empty' : 'This is not an execution graph';
    source.report([], `${found}: expected a mapping with "nodes:". \`execgraph init\` writes a starter.`);
    return invalid();
  }
  const settings = readSettings(source);
  const written = readNodes(source);
  if (written.size > 0) resolveReferences(settings, written, source.report);
  const nodes = [...written].map(([id, node]) => buildNode(id, node));
  const graph = buildGraph(settings, nodes, fileName);
  validate(graph, settings, source);
  if (source.problems.length > 0) return invalid();
  return { kind: 'graph', graph, warnings: warningsOf(graph, settings, source) };
}
