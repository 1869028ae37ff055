// Validates node ids and references to them, and merges `edges` and `runtime_state` into the nodes.
import { type KeyPath, nearest, quote, type Reporter } from './problems';
import type { WrittenNode, WrittenSettings } from './schema';

const MAX_ID_LENGTH = 100;
/** Each suggestion looks at every id. */
const MAX_SUGGESTIONS = 500;

export type WrittenNodes = Map<string, WrittenNode>;
type Resolve = (name: string, path: KeyPath) => string | undefined;

function idFault(id: string, isDuplicate: boolean): string | undefined {
  if (id.trim() === '') return 'is empty';
  if (id === 'run') return "is reserved for the run's own gates";
  if (/[\p{Cc}\p{Cs}]/u.test(id)) return 'holds a control character';
  if ([...id].length > MAX_ID_LENGTH) return `is longer than ${MAX_ID_LENGTH} characters`;
  return isDuplicate ? 'differs from another only in how its accents are encoded' : undefined;
}

/** Checks the ids, and returns a lookup that ignores Unicode normalisation. */
function resolverFor(ids: string[], report: Reporter): Resolve {
  const byNormalForm = new Map<string, string>();
  for (const id of ids) {
    const fault = idFault(id, byNormalForm.has(id.normalize()));
    if (fault) report(['nodes', id], `The id ${quote(id)} ${fault}. Rename the node.`);
    byNormalForm.set(id.normalize(), id);
  }
  let suggestions = 0;
  return (name, path) => {
    const id = byNormalForm.get(name.normalize());
    if (id !== undefined) return id;
    let fix = '';
    if (name.includes(',')) fix = ' For several, write a list: [one, two].';
    else if (/^(none|n\/a|-)$/i.test(name)) fix = ' For none, leave the key out.';
    else if (suggestions++ < MAX_SUGGESTIONS) {
      const others = ids.filter((other) => path[0] !== 'nodes' || other !== path[1]);
      if (others.length > 0) fix = ` Did you mean ${quote(nearest(name, others))}?`;
    }
    report(path, `Unknown node ${quote(name)}.${fix}`);
    return undefined;
  };
}

function mergeEdges({ edges = [] }: WrittenSettings, nodes: WrittenNodes, resolve: Resolve, report: Reporter): void {
  const stated = new Map([...nodes].map(([id, node]) => [id, node.depends_on && new Set(node.depends_on)]));
  edges.forEach((edge, index) => {
    const from = resolve(edge.from, ['edges', index, 'from']);
    const to = resolve(edge.to, ['edges', index, 'to']);
    if (from === undefined || to === undefined) return;
    const dependencies = stated.get(to);
    if (!dependencies) (nodes.get(to)!.depends_on ??= []).push(from);
    else if (!dependencies.has(from)) {
      report(
        ['edges', index],
        `This edge says that ${quote(to)} depends on ${quote(from)}, but its depends_on does not. Make them agree.`,
      );
    }
  });
}

function mergeStates(settings: WrittenSettings, nodes: WrittenNodes, resolve: Resolve, report: Reporter): void {
  for (const [list, names = []] of Object.entries(settings.runtime_state ?? {})) {
    const state = list === 'done' || list === 'cut' ? list : 'planned';
    names.forEach((name, index) => {
      const path = ['runtime_state', list, index];
      const id = resolve(name, path);
      if (id === undefined) return;
      const node = nodes.get(id)!;
      if ((node.state ??= state) !== state) {
        report(path, `runtime_state lists ${quote(id)} as ${list}, but its state is ${node.state}. Make them agree.`);
      }
    });
  }
}

function resolveAssumedOrder(id: string, node: WrittenNode, report: Reporter): void {
  const dependencies = new Map(node.depends_on?.map((other) => [other.normalize(), other]));
  node.assumed_order &&= node.assumed_order.flatMap((name, index) => {
    const other = dependencies.get(name.normalize());
    if (other !== undefined) return other;
    report(
      ['nodes', id, 'assumed_order', index],
      `${quote(name)} is in the assumed_order of ${quote(id)}, but not in its depends_on. Remove it here too, or add it there.`,
    );
    return [];
  });
}

/** Changes the nodes in place: unknown references are reported and dropped. */
export function resolveReferences(settings: WrittenSettings, nodes: WrittenNodes, report: Reporter): void {
  const resolve = resolverFor([...nodes.keys()], report);
  for (const [id, node] of nodes) {
    node.depends_on &&= node.depends_on.flatMap(
      (name, index) => resolve(name, ['nodes', id, 'depends_on', index]) ?? [],
    );
    node.lands_with &&= resolve(node.lands_with, ['nodes', id, 'lands_with']);
  }
  mergeEdges(settings, nodes, resolve, report);
  mergeStates(settings, nodes, resolve, report);
  for (const [id, node] of nodes) resolveAssumedOrder(id, node, report);
}
