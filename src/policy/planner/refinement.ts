// What `refine` may do to a graph, and the graph that a planner's report makes of it.
import { unique } from '../../graph/collections';
import { parseGraph, type Problem } from '../../graph/load';
import type { Graph, GraphNode } from '../../graph/model';
import { topological } from '../../graph/order';
import { quote } from '../../graph/problems';
import { YamlSource } from '../../graph/yaml-source';
import { oneLine, shortList } from '../../text/excerpt';
import { isObject, type JsonObject } from '../../text/json';
import { GraphEditor } from './graph-editor';
import { type Loaded, loadProposed } from './loading';
import { lostLastPlace, lostOrder, lostSignOffs } from './lost-order';
import { forbiddenKeys, type Judged, nodeProblem, type PlanReport, type ProposedNode } from './report';

export const BATCH_SIZE = 40;

/** A node's other keys are the plan's. `assumed_order` follows from `depends_on`, whatever the report says. */
export const REFINABLE = ['depends_on', 'files', 'reads', 'resources', 'verification', 'tier', 'estimate'];
const IGNORED = ['reason', 'assumed_order'];

const CHECKS = ['verification', 'required_checks'];

/** A graph on its way through `refine`. */
export interface Refining extends Loaded {
  fileName: string;
  /** The writing nodes that have no checks yet. Until they do, the text is no valid graph. */
  unchecked: string[];
}

export interface Rules {
  /** The node that must still wait for all others. */
  last?: string;
  keepOrder: boolean;
  /** Given by `--check`, so that the planner may add none. */
  hasGivenChecks: boolean;
  /** Whether the repository has something at this pattern already. */
  exists: (pattern: string) => boolean;
}

const withChecks = (text: string, required_checks: unknown[]): string => {
  const editor = new GraphEditor(text);
  editor.set(['verification'], { required_checks });
  return editor.toString();
};

/** Finding checks is part of the planner's work, so a graph that lacks only those is loaded as if it needed none. */
function load(text: string, fileName: string): Judged<Refining> {
  const whole = loadProposed(text, fileName);
  if (whole.kind === 'valid') return { kind: 'valid', value: { ...whole.value, fileName, unchecked: [] } };
  const source = new YamlSource(text, fileName);
  const hasNodes = source.readable && isObject(source.valueAt(['nodes'])) && !new GraphEditor(text).fault;
  if (!hasNodes || source.valueAt(CHECKS) !== null) return whole;
  const excused = loadProposed(withChecks(text, []), fileName);
  if (excused.kind === 'invalid') return excused;
  const lacksChecks = ({ id, state, access }: GraphNode): boolean =>
    state === 'planned' && access === 'write' && source.valueAt(['nodes', id, ...CHECKS]) === null;
  const unchecked = excused.value.graph.nodes.filter(lacksChecks).map(({ id }) => id);
  // With none, the fault was another one, which setting the checks wrote over.
  return unchecked.length > 0 ? { kind: 'valid', value: { ...excused.value, text, fileName, unchecked } } : whole;
}

/** `checks`, if there are any, replace the whole-tree checks. */
export function startRefining(
  text: string,
  fileName: string,
  checks: string[] = [],
): { kind: 'graph'; refining: Refining } | { kind: 'invalid'; problems: Problem[] } {
  const parsed = parseGraph(text, fileName);
  if (parsed.kind === 'invalid' && load(text, fileName).kind === 'invalid') return parsed;
  const { fault } = new GraphEditor(text);
  if (fault) {
    const message = `${fault.message}. Put that right, or the file can't be changed with its comments kept.`;
    return { kind: 'invalid', problems: [{ ...fault, file: fileName, message }] };
  }
  const loaded = load(checks.length > 0 ? withChecks(text, checks) : text, fileName);
  if (loaded.kind === 'valid') return { kind: 'graph', refining: loaded.value };
  const problems = loaded.problems.map((message) => ({ file: fileName, line: 1, column: 1, message }));
  return { kind: 'invalid', problems };
}

/** The ids left to do, in batches of even size. What a node may need comes in its batch or an earlier one. */
export function batchesOf({ nodes }: Graph): string[][] {
  const ids = topological(nodes).flatMap(({ id, state }) => (state === 'planned' ? [id] : []));
  const count = Math.ceil(ids.length / BATCH_SIZE);
  const size = Math.ceil(ids.length / count);
  return Array.from({ length: count }, (_, index) => ids.slice(index * size, (index + 1) * size));
}

export const statedEdges = ({ dependsOn, assumedOrder = [] }: GraphNode): string[] =>
  dependsOn.filter((id) => !assumedOrder.includes(id));

const listed = (value: unknown): unknown[] => (value === null ? [] : [value].flat());

/** Whether a report only repeats what the file has, or what it means by leaving the key out. */
function isRepeated(key: string, value: unknown, node: GraphNode, source: YamlSource): boolean {
  const { state, access, exclusive, idempotent } = node;
  const known: JsonObject = { state, access, exclusive, idempotent };
  const written = known[key] ?? source.valueAt(['nodes', node.id, key]);
  const words = (one: unknown): string => JSON.stringify(listed(one).map((item) => oneLine(String(item))));
  return words(value) === words(written);
}

function ruleProblems(
  node: GraphNode,
  proposed: ProposedNode,
  { graph }: Refining,
  source: YamlSource,
  rules: Rules,
): string[] {
  const isPlanned = node.state === 'planned';
  const forbidden = forbiddenKeys(proposed);
  const fixed = Object.entries(proposed)
    .filter(([key]) => !IGNORED.includes(key) && !forbidden.includes(key) && !(isPlanned && REFINABLE.includes(key)))
    .filter(([key, value]) => !isRepeated(key, value, node, source))
    .map(([key]) => key);
  if (!isPlanned) return fixed.length > 0 ? [`it is ${node.state}, so nothing in it can change. Leave it out.`] : [];

  const edges = proposed.depends_on ?? node.dependsOn;
  const dropped = (rules.keepOrder ? node.dependsOn : statedEdges(node)).filter((id) => !edges.includes(id));
  const added = edges.filter((id) => !node.dependsOn.includes(id));
  const stateOf = (id: string): string | undefined => graph.nodes.find((other) => other.id === id)?.state;
  return [
    ...[...fixed, ...forbidden].map(
      (key) => `${quote(key)} can't be changed. Only these can: ${REFINABLE.join(', ')}.`,
    ),
    ...dropped.map((id) =>
      rules.keepOrder
        ? `its depends_on must keep ${quote(id)}: no order may be dropped this time.`
        : `its depends_on must keep ${quote(id)}: the plan states that dependency.`,
    ),
    ...added
      .filter((id) => (stateOf(id) ?? 'cut') === 'cut')
      .map((id) => `it can't depend on ${quote(id)}, which is ${stateOf(id) ?? 'no node of the graph'}.`),
  ];
}

/** The keys to write. Checks and resources are safeguards, so a report can only add to them. */
function editsOf(node: GraphNode, proposed: ProposedNode, source: YamlSource): JsonObject {
  const { depends_on: edges, files, reads, resources = [], tier, estimate } = proposed;
  const differs = (now: string[] | undefined, before: string[]): now is string[] =>
    now !== undefined && JSON.stringify(unique(now).sort()) !== JSON.stringify(before.toSorted());
  const written = (...keys: string[]): unknown => source.valueAt(['nodes', node.id, ...keys]);
  const stated = statedEdges(node);
  const known = new Set([...node.checks.map(({ run }) => run), ...node.manualChecks.map(({ manual }) => manual)]);
  const checks = proposed.verification?.required_checks?.filter(
    (check) => !known.has(typeof check === 'string' ? check : (check.run ?? check.manual ?? '')),
  );
  // `required_checks: []` says that the node goes unchecked on purpose, which is for a person to say.
  const verification = checks?.length && {
    ...(written('verification') as JsonObject | null),
    required_checks: [...listed(written(...CHECKS)), ...checks],
  };
  return {
    ...(differs(edges, node.dependsOn) && {
      depends_on: unique(edges),
      assumed_order: unique(edges).filter((id) => !stated.includes(id)),
    }),
    ...(differs(files, node.files) && { files }),
    ...(differs(reads, node.reads) && { reads }),
    ...(resources.some((name) => !node.resources.includes(name)) && {
      resources: unique([...node.resources, ...resources]),
    }),
    ...(verification && { verification }),
    ...(tier && { tier }),
    ...(estimate && { estimate }),
  };
}

function edited(before: Refining, report: PlanReport, source: YamlSource): string {
  const editor = new GraphEditor(before.text);
  let isChanged = false;
  const set = (path: string[], values: JsonObject): void => {
    if (Object.keys(values).length === 0) return;
    editor.set(path, values);
    isChanged = true;
  };
  for (const node of before.graph.nodes.filter(
    ({ id, state }) => state === 'planned' && Object.hasOwn(report.nodes, id),
  ))
    set(['nodes', node.id], editsOf(node, report.nodes[node.id]!, source));
  const added = report.whole_tree_checks?.filter((run) => !before.graph.checks.some((check) => check.run === run));
  if (added?.length) set(['verification'], { required_checks: [...listed(source.valueAt(CHECKS)), ...added] });
  return isChanged ? editor.toString() : before.text;
}

/** All of a graph that is the plan's. */
const planIn = ({ checks, nodes, ...settings }: Graph): string =>
  JSON.stringify([
    settings,
    nodes.map((node) => {
      const { dependsOn, assumedOrder, files, reads, resources, checks, manualChecks, tier, estimate, ...rest } = node;
      return node.state === 'planned' ? [rest, statedEdges(node).sort()] : node;
    }),
  ]);

/** `batch` was asked about. A report may also change another node, as when that needs an edge in place of a chain. */
export function applyRefinement(before: Refining, report: PlanReport, batch: string[], rules: Rules): Judged<Refining> {
  const source = new YamlSource(before.text, before.fileName);
  const nodes = new Map(before.graph.nodes.map((node) => [node.id, node]));
  const broken = Object.entries(report.nodes).flatMap(([id, proposed]) => {
    const node = nodes.get(id);
    const problems = node
      ? ruleProblems(node, proposed, before, source, rules)
      : ['the graph has no such node, and none may be added or renamed.'];
    return problems.map((problem) => nodeProblem(id, problem));
  });
  if (rules.hasGivenChecks && report.whole_tree_checks?.length)
    broken.push('The person has chosen the whole-tree checks, so leave out whole_tree_checks.');
  if (broken.length > 0) return { kind: 'invalid', problems: broken };

  const after = load(edited(before, report, source), before.fileName);
  if (after.kind === 'invalid') return after;
  const unchecked = after.value.unchecked.filter((id) => batch.includes(id));
  const problems = [
    ...lostOrder(before.graph, after.value.graph, rules.exists),
    ...lostLastPlace(rules.last, after.value.graph),
    ...lostSignOffs(before.graph, after.value.graph),
  ];
  if (unchecked.length > 0)
    problems.push(`No check guards ${shortList(unchecked, BATCH_SIZE)}. Give each one, or give whole_tree_checks.`);
  // The rules above should have seen to this. It is judged again on the graph that the new text loads as.
  if (planIn(after.value.graph) !== planIn(before.graph))
    problems.push('These changes would alter the plan itself: its ids, goals, acceptance, cuts or stated edges.');
  return problems.length > 0 ? { kind: 'invalid', problems } : after;
}
