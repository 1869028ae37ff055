import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeProblems, parseGraph } from '../../src/graph/load';
import { importPlan, type ImportOptions } from '../../src/import/compile';

/** Each format's fixture, by the format's name. */
export const FIXTURES = {
  'spec-kit': 'spec-kit.md',
  kiro: 'kiro.md',
  superpowers: 'superpowers.md',
  taskmaster: 'taskmaster.json',
  beads: 'beads.jsonl',
  dumplink: 'dumplink.md',
  'plan-mode': 'plan-mode.md',
  cursor: 'cursor.plan.md',
  openspec: 'openspec.md',
  ralph: 'ralph.json',
  gsd: 'gsd.md',
  bmad: 'bmad.md',
  list: 'list.md',
};

export const fixture = (format: string) => readFileSync(join(__dirname, 'fixtures', FIXTURES[format]), 'utf8');

export const compile = (text: string, options: ImportOptions = {}, path = 'plan') =>
  importPlan({ name: 'plan', path, text, hash: 'hash' }, options, {
    name: 'repo',
    root: '/home/me/repo',
    repoFiles: { files: [], ignored: [], manifests: {} },
  });

/** Imports a plan and loads the result as `plan` would. */
export function imported(text: string, options: ImportOptions = {}) {
  const result = compile(text, { check: ['true'], ...options });
  const parsed = parseGraph(result.graph, 'graph.yaml');
  if (parsed.kind === 'invalid') throw new Error(describeProblems(parsed.problems));
  const { graph } = parsed;
  const byId = (pick) => Object.fromEntries(graph.nodes.flatMap((node) => (pick(node) ? [[node.id, pick(node)]] : [])));
  return {
    ...result,
    graph,
    ids: graph.nodes.map((node) => node.id),
    node: byId((node) => node),
    needs: byId((node) => node.dependsOn.join(' ')),
    assumed: byId((node) => node.assumedOrder?.join(' ')),
    files: byId((node) => node.files.join(' ')),
    checks: byId((node) => node.checks.map((check) => check.run).join('; ')),
    ties: byId((node) => node.landsWith),
    states: byId((node) => node.state !== 'planned' && node.state),
    notes: result.notes.map(({ line, text }) => `${line}: ${text}`),
  };
}

export const lines = (...all: string[]) => all.join('\n');
export const noted = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
