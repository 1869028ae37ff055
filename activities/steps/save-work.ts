// Saving what a node's workspace holds as one commit, and reading the facts of its diff.
import { isUtf8 } from 'node:buffer';
import { hostname } from 'node:os';
import { commitTree, lacksSignature, treeOf } from '../../src/git/commits';
import {
  type Change,
  changesBetween,
  diffText,
  type FileChange,
  filesWithMarkers,
  readChange,
} from '../../src/git/contents';
import { commitDocuments } from '../../src/git/documents';
import { isRefusal } from '../../src/git/git';
import { newMessage, reword } from '../../src/git/messages';
import { lockFilesOf } from '../../src/graph/lock-files';
import type { Unit } from '../../src/graph/model';
import { rememberCredentials } from '../../src/jobs/known-credentials';
import type { EditedCopy, TestChange } from '../../src/policy/account';
import { folderOf } from '../../src/policy/work/dependency-folders';
import { hazardsOf } from '../../src/policy/work/hazards';
import type { WorkLocation } from '../../src/policy/work/inputs';
import { judgeScope, type Scope } from '../../src/policy/work/scope';
import { bearsOnChecks, testChangesOf } from '../../src/policy/work/test-changes';
import type { Saved } from '../../src/policy/work/work';
import { jobsDir } from '../../src/store/runs';
import { head } from '../../src/text/excerpt';
import { editedCopies } from '../../src/workspaces/edited-copies';
import { importSideWork, restoreSideWork } from '../../src/workspaces/side-work';
import { snapshot } from '../../src/workspaces/snapshot';
import type { Workspace } from '../../src/workspaces/workspace';
import type { RunContext } from '../context';
import { findHazards } from './find-hazards';
import { workLease } from './leases';

/** Work as a commit on its base. */
export type WorkCommit = Pick<Saved, 'base' | 'commit' | 'tree' | 'conflicts'>;

const MAX_LISTED = 100;
const MAX_DIFFS_READ = 200;

/** The workspace that holds the node's latest work, if this host has it. */
export async function findWork(
  context: RunContext,
  node: string,
  { hostEpoch }: Pick<WorkLocation, 'hostEpoch'>,
): Promise<{ workspace: Workspace; base: string } | undefined> {
  const found = await workLease(context, node).find();
  return found?.kind === 'work' && found.hostEpoch === hostEpoch ? found : undefined;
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
  { base, commit }: WorkCommit,
  changes: FileChange[],
): Promise<TestChange[]> {
  const commands = [...graph.checks, ...unit.members.flatMap(({ checks }) => checks)].map((check) => check.run);
  const found: TestChange[] = [];
  for (const { path, kind } of changes
    .filter((change) => bearsOnChecks(change.path, commands))
    .slice(0, MAX_DIFFS_READ)) {
    const { text } = await diffText(run.refs, base, commit, { limit: 1_000_000, paths: [path], context: 0 });
    const body = text.slice(text.indexOf('\n@@') + 1).split('\n');
    const lines = (sign: string): string[] =>
      body.filter((line) => line.startsWith(sign)).map((line) => line.slice(1, 500));
    found.push(
      ...testChangesOf({ path, deleted: kind === 'deleted', added: lines('+'), removed: lines('-') }, commands),
    );
  }
  return found.slice(0, MAX_LISTED);
}

async function factsOf(context: RunContext, unit: Unit, work: WorkCommit, change: Change): Promise<Saved> {
  const { hazards, folders, secrets } = await findHazards(context.run.refs, work.base, change);
  await rememberCredentials(jobsDir(context.run), unit.id, secrets);
  // A folder of dependencies is named once, and not file by file.
  const byFolder = (paths: string[]): string[] => [...new Set(paths.map((path) => folderOf(folders, path) ?? path))];
  const isOutside = (path: string): boolean => folderOf(folders, path) === undefined;
  const changes = change.files;
  const scope = scopeOf(context, unit, changes);
  const stray = scope.stray.filter(isOutside);
  const manual = unit.members.flatMap(({ manualChecks }) => manualChecks);
  const everyLanding = changes.length > 0 ? context.graph.manualChecks : [];
  return {
    ...work,
    files: byFolder(changes.map(({ path }) => path)).slice(0, MAX_LISTED),
    stray: stray.slice(0, MAX_LISTED),
    strayCount: stray.length,
    forbidden: byFolder(scope.forbidden).slice(0, MAX_LISTED),
    hazards: hazardsOf(hazards),
    conflicts: await filesWithMarkers(context.run.refs, work.commit, work.conflicts),
    dirtySubmodules: [],
    testChanges: await testChanges(
      context,
      unit,
      work,
      changes.filter(({ path }) => isOutside(path)),
    ),
    manual: [...manual, ...everyLanding]
      .filter(({ when }) => when === 'landing')
      .map((check) => head(check.manual, 1000)),
    workspace: null,
  };
}

export const withTree = async ({ run }: RunContext, work: Omit<WorkCommit, 'tree'>): Promise<WorkCommit> => ({
  ...work,
  tree: await treeOf(run.refs, work.commit),
});

/** Reads the facts from the commit alone, with no workspace. */
export async function describeWork(context: RunContext, unit: Unit, work: WorkCommit): Promise<Saved> {
  const change = work.commit === work.base ? { files: [] } : await readChange(context.run.refs, work.base, work.commit);
  return factsOf(context, unit, work, change);
}

/** Saves what the agent stashed or left on other branches since the last time, and returns those commits. */
async function saveSideWork({ pools, store }: RunContext, node: string, workspace: Workspace): Promise<string[]> {
  const commits = await importSideWork(pools.agents, workspace);
  for (const commit of commits) await store.saveSideWork(node, commit);
  return commits;
}

/** Keeps the text of edited copies as side work. Settings may hold keys, so those are hidden. */
export async function saveEditedCopies(
  { run, store, redact }: RunContext,
  node: string,
  workspace: Workspace,
): Promise<EditedCopy[] | undefined> {
  const edited = editedCopies(workspace);
  if (edited.length === 0) return undefined;
  const texts = edited.flatMap(({ file, bytes }) =>
    bytes ? [[file, isUtf8(bytes) ? redact(bytes.toString()) : bytes] as const] : [],
  );
  const message = `Untracked agents' files, as ${node} edited them`;
  const commit = texts.length > 0 ? await commitDocuments(run.refs, message, Object.fromEntries(texts)) : undefined;
  if (commit) await store.saveSideWork(node, commit, { isPrivate: true });
  return edited.slice(0, MAX_LISTED).map(({ file, bytes }) => ({ file, commit: bytes && commit }));
}

/** For an agent that died or was stopped, and so had no chance to bring back what it had put aside. */
export async function bringBackSideWork(context: RunContext, node: string, workspace: Workspace): Promise<void> {
  const { agents } = context.pools;
  const commits = await saveSideWork(context, node, workspace);
  if (commits.length > 0) await restoreSideWork(agents, workspace, (await snapshot(agents, workspace)).tree, commits);
}

/** What git can't read of the agent's own repository must not hold up its work. */
export function ignoreRefusal(error: unknown): void {
  if (!isRefusal(error)) throw error;
}

/** With its tree and message unchanged, work keeps its commit, so that an approval of that commit still holds. */
export async function saveWorkspace(
  context: RunContext,
  unit: Unit,
  workspace: Workspace,
  before: WorkCommit,
  { hostEpoch, proposedMessage }: Omit<WorkLocation, 'saved'>,
): Promise<Saved> {
  const { refs } = context.run;
  const { base } = before;
  const { tree, dirtySubmodules } = await snapshot(context.pools.agents, workspace);
  const nodes = unit.members.map(({ id }) => id);
  const source = { members: unit.members, commits: context.graph.commits, proposed: proposedMessage };
  // Work that was saved as an earlier run ended may have gone unsigned.
  const keepsCommit = tree === before.tree && (before.commit === base || !(await lacksSignature(refs, before.commit)));
  const commitWork = async (): Promise<string> => {
    if (!keepsCommit) return commitTree(refs, { tree, parent: base, message: await newMessage(refs, source), nodes });
    return before.commit === base ? base : reword(refs, before.commit, source);
  };
  const [change, made, copies] = await Promise.all([
    readChange(refs, base, tree),
    commitWork(),
    saveEditedCopies(context, unit.id, workspace),
    saveSideWork(context, unit.id, workspace).catch(ignoreRefusal),
  ]);
  const commit = change.files.length === 0 ? base : made;
  const [saved] = await Promise.all([
    factsOf(context, unit, { base, commit, tree, conflicts: before.conflicts }, change),
    commit !== base && context.store.saveWork(unit.id, commit, hostEpoch),
  ]);
  const host = context.store.isShared ? `${hostname()}:` : '';
  return { ...saved, dirtySubmodules, editedCopies: copies, workspace: host + workspace.path };
}

/** For work that has no workspace here. A new plan may have changed its message. */
async function savedWork(context: RunContext, unit: Unit, where: WorkLocation): Promise<Saved | undefined> {
  const { saved, proposedMessage: proposed, hostEpoch } = where;
  if (!saved) return undefined;
  const source = { members: unit.members, commits: context.graph.commits, proposed };
  const commit = saved.commit === saved.base ? saved.commit : await reword(context.run.refs, saved.commit, source);
  if (commit !== saved.commit) await context.store.saveWork(unit.id, commit, hostEpoch);
  return describeWork(context, unit, await withTree(context, { ...saved, commit }));
}

/** The node's work as it is now, with whatever was edited in its workspace since it was last saved. */
export async function currentWork(context: RunContext, unit: Unit, where: WorkLocation): Promise<Saved | undefined> {
  // Whatever is written in a read node's workspace is scratch.
  const found = unit.footprint.writes === 'nothing' ? undefined : await findWork(context, unit.id, where);
  if (!found) return savedWork(context, unit, where);
  const { base, workspace } = found;
  const last = where.saved?.base === base ? where.saved : { base, commit: base, conflicts: [] };
  return saveWorkspace(context, unit, workspace, await withTree(context, last), where);
}

/** The same, with the files in which it differs from what was saved. */
export async function reloadWork(context: RunContext, unit: Unit, where: WorkLocation): Promise<Saved | undefined> {
  const [now, before] = [await currentWork(context, unit, where), where.saved];
  if (!now || before?.base !== now.base || before.commit === now.commit) return now;
  const changes = await changesBetween(context.run.refs, before.commit, now.commit);
  return { ...now, edited: changes.map(({ path }) => path).slice(0, MAX_LISTED) };
}
