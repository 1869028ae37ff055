// Runs `verification.autofix` on an agent's work, so that no call is paid for what a formatter or a generator can do.
import { changesBetween } from '../../src/git/contents';
import { withGitSignal } from '../../src/git/git';
import type { Unit } from '../../src/graph/model';
import { autofixOf } from '../../src/policy/checks';
import { commandFailureText } from '../../src/policy/work/wording';
import { isEmpty, type Saved } from '../../src/policy/work/work';
import { memoizeOnDisk } from '../../src/store/results';
import { head } from '../../src/text/excerpt';
import { snapshot } from '../../src/workspaces/snapshot';
import { revertFiles, undoEdits } from '../../src/workspaces/tracked';
import { requireReady, type Workspace } from '../../src/workspaces/workspace';
import type { Operation } from '../operations';
import { failureOf, runCommand, succeeded } from './run-command';
import { scopeOf, type WorkCommit } from './save-work';

const MAX_NOTE = 600;

/** Leaves in the workspace what the commands changed in files that the node owns or has touched. */
async function dropOtherChanges(operation: Operation, unit: Unit, workspace: Workspace, work: Saved): Promise<void> {
  const { run, pools } = operation;
  const { tree, dirtySubmodules } = await snapshot(pools.agents, workspace);
  if (dirtySubmodules.length > 0) await undoEdits(pools.agents, workspace, requireReady(workspace).parts.slice(1));
  if (tree === work.tree) return;
  const touched = new Set((await changesBetween(run.refs, work.base, work.tree)).map(({ path }) => path));
  const untouched = (await changesBetween(run.refs, work.tree, tree)).filter(({ path }) => !touched.has(path));
  const { stray, forbidden } = scopeOf(operation, unit, untouched);
  const unwanted = new Set([...stray, ...forbidden]);
  const changes = untouched.filter(({ path }) => unwanted.has(path));
  await revertFiles(pools.agents, workspace, work.tree, changes);
}

/** Returns a note for each command that failed. That stops nothing: `eslint --fix` fails for what it leaves to the checks. */
async function runAutofix(operation: Operation, unit: Unit, workspace: Workspace, work: Saved): Promise<string[]> {
  const notes: string[] = [];
  for (const [position, command] of autofixOf(operation.graph, unit.members).entries()) {
    const dir = operation.jobDir(`${operation.key}.autofix-${position + 1}`);
    const label = { node: unit.id, kind: 'autofix', title: command.run } as const;
    const { end } = await runCommand(operation, { dir, command, cwd: workspace.path, label }).catch(async (error) => {
      // What a stopped node's workspace holds is saved as its work.
      const drop = (): Promise<void> =>
        withGitSignal(undefined, () => dropOtherChanges(operation, unit, workspace, work));
      if (operation.signal.aborted) await drop();
      throw error;
    });
    if (succeeded(end)) continue;
    const failure = failureOf(operation, { name: command.run, of: 'own' }, { dir, cwd: workspace.path }, end);
    notes.push(head(commandFailureText('autofix', failure), MAX_NOTE));
  }
  await dropOtherChanges(operation, unit, workspace, work);
  return notes;
}

export async function saveWithAutofix(
  operation: Operation,
  unit: Unit,
  workspace: Workspace,
  before: WorkCommit,
  save: (before: WorkCommit) => Promise<Saved>,
): Promise<{ saved: Saved; autofixFailures?: string[] }> {
  if (autofixOf(operation.graph, unit.members).length === 0) return { saved: await save(before) };
  // After a crash, the workspace no longer tells the agent's changes from the commands'.
  const work = await memoizeOnDisk(operation.run, `${operation.key}.unfixed`, () => save(before));
  // A formatter can turn conflict markers into something that is no longer recognised.
  const hasMarkers = work.conflicts.length > 0 || work.hazards?.listed.some(({ kind }) => kind === 'conflict_markers');
  if (isEmpty(work) || hasMarkers || work.dirtySubmodules.length > 0) return { saved: work };
  const autofixFailures = await runAutofix(operation, unit, workspace, work);
  return { saved: await save(work), autofixFailures };
}
