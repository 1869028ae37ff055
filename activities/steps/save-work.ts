// Saving what a node's workspace holds as one commit, and reading the facts of its diff.
import { hostname } from 'node:os';
import { lockFilesOf } from '../../src/graph/lock-files';
import type { Unit } from '../../src/graph/model';
import type { TestChange } from '../../src/policy/account';
import { commitMessageOf } from '../../src/policy/commit-message';
import type { WorkLocation } from '../../src/policy/work/inputs';
import { judgeScope, type Scope } from '../../src/policy/work/scope';
import { bearsOnChecks, testChangesOf } from '../../src/policy/work/test-changes';
import type { Saved } from '../../src/policy/work/work';
import { head } from '../../src/text/excerpt';
import { type FileChange, changesBetween, commitTree, diffText, filesWithMarkers, treeOf } from '../../src/git/commits';
import { saveWork } from '../../src/git/refs';
import { poolOf, type RunContext } from '../context';
import { snapshot, type Workspace } from '../../src/workspaces';
import { type Desk, findDesk } from './prepare-workspace';

/** Work as a commit on its base. */
export type Point = Pick<Saved, 'base' | 'commit' | 'tree' | 'conflicts'>;

/** The note on an implementer's desk: its files are the node's work, on this base. */
export interface WorkNote {
  base: string;
  hostEpoch: number;
}

const LISTED = 100;
const DIFFS_READ = 200;

export const workDesk = (context: RunContext, node: string): Desk => ({
  pool: poolOf(context, 'agents'),
  holder: node,
  node,
});

/** The workspace that holds the node's latest work, if this host has it. */
export async function findWork(
  context: RunContext,
  node: string,
  { hostEpoch }: Pick<WorkLocation, 'hostEpoch'>,
): Promise<{ workspace: Workspace; base: string } | undefined> {
  const found = await findDesk<WorkNote>(workDesk(context, node));
  return found?.note.hostEpoch === hostEpoch ? { workspace: found.workspace, base: found.note.base } : undefined;
}

export function scopeOf({ graph }: RunContext, unit: Unit, changes: FileChange[]): Scope {
  const { boundary, protect } = graph.project;
  const paths = changes.map(({ path }) => path);
  return judgeScope(paths, unit.footprint.writes, {
    boundary: [...boundary, ...boundary.flatMap(lockFilesOf)],
    protect,
  });
}

async function testChanges(
  { run, graph }: RunContext,
  unit: Unit,
  { base, commit }: Point,
  changes: FileChange[],
): Promise<TestChange[]> {
  const commands = [...graph.checks, ...unit.members.flatMap(({ checks }) => checks)].map((check) => check.run);
  const found: TestChange[] = [];
  for (const { path, kind } of changes.filter((change) => bearsOnChecks(change.path, commands)).slice(0, DIFFS_READ)) {
    const { text } = await diffText(run.refs, base, commit, { limit: 1_000_000, paths: [path], context: 0 });
    const body = text.slice(text.indexOf('\n@@') + 1).split('\n');
    const lines = (sign: string): string[] =>
      body.filter((line) => line.startsWith(sign)).map((line) => line.slice(1, 500));
    found.push(
      ...testChangesOf({ path, deleted: kind === 'deleted', added: lines('+'), removed: lines('-') }, commands),
    );
  }
  return found.slice(0, LISTED);
}

async function factsOf(context: RunContext, unit: Unit, point: Point, changes: FileChange[]): Promise<Saved> {
  const { stray, forbidden } = scopeOf(context, unit, changes);
  const manual = unit.members.flatMap(({ manualChecks }) => manualChecks);
  const everyLanding = changes.length > 0 ? context.graph.manualChecks : [];
  return {
    ...point,
    files: changes.slice(0, LISTED).map(({ path }) => path),
    stray: stray.slice(0, LISTED),
    strayCount: stray.length,
    forbidden: forbidden.slice(0, LISTED),
    conflicts: await filesWithMarkers(context.run.refs, point.commit, point.conflicts),
    dirtySubmodules: [],
    testChanges: await testChanges(context, unit, point, changes),
    manual: [...manual, ...everyLanding]
      .filter(({ when }) => when === 'landing')
      .map((check) => head(check.manual, 1000)),
    workspace: null,
  };
}

export const pointOf = async ({ run }: RunContext, saved: Omit<Point, 'tree'>): Promise<Point> => ({
  ...saved,
  tree: await treeOf(run.refs, saved.commit),
});

/** The facts of work that has no workspace here. */
export const describe = async (context: RunContext, unit: Unit, point: Point): Promise<Saved> =>
  factsOf(
    context,
    unit,
    point,
    point.commit === point.base ? [] : await changesBetween(context.run.refs, point.base, point.commit),
  );

/** While the tree is the same, so is the commit, and an approval of it still holds. */
export async function save(
  context: RunContext,
  unit: Unit,
  workspace: Workspace,
  before: Point,
  hostEpoch: number,
): Promise<Saved> {
  const { refs } = context.run;
  const { base } = before;
  const { tree, dirtySubmodules } = await snapshot(poolOf(context, 'agents'), workspace);
  const nodes = unit.members.map(({ id }) => id);
  const [changes, made] = await Promise.all([
    changesBetween(refs, base, tree),
    tree === before.tree
      ? before.commit
      : commitTree(refs, { tree, parent: base, message: commitMessageOf(unit.members), nodes }),
  ]);
  const commit = changes.length === 0 ? base : made;
  const [saved] = await Promise.all([
    factsOf(context, unit, { base, commit, tree, conflicts: before.conflicts }, changes),
    commit !== base && saveWork(refs, unit.id, commit, hostEpoch),
  ]);
  const host = refs.remote === undefined ? '' : `${hostname()}:`;
  return { ...saved, dirtySubmodules, workspace: host + workspace.path };
}

/** The node's work as it is now, with whatever was edited in its workspace since it was last saved. */
export async function currentWork(context: RunContext, unit: Unit, where: WorkLocation): Promise<Saved | undefined> {
  // Whatever is written in a read node's workspace is scratch.
  const found = unit.footprint.writes === 'nothing' ? undefined : await findWork(context, unit.id, where);
  if (!found) return where.saved ? describe(context, unit, await pointOf(context, where.saved)) : undefined;
  const { base, workspace } = found;
  const last = where.saved?.base === base ? where.saved : { base, commit: base, conflicts: [] };
  return save(context, unit, workspace, await pointOf(context, last), where.hostEpoch);
}
