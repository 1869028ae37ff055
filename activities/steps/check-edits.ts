// A check that changes tracked files has not checked the commit. Its edits are recorded, undone, and judged.
import { diffText } from '../../src/git/contents';
import { hashOf } from '../../src/os/hash';
import { excusedEditsOf, type PlannedCheck, unexcused } from '../../src/policy/checks';
import type { ExcusedEdits } from '../../src/policy/status';
import type { CheckFailure } from '../../src/policy/work/work';
import { loadResult, saveResult } from '../../src/store/results';
import { head, shortList } from '../../src/text/excerpt';
import { sparingPaths } from '../../src/text/redact';
import { snapshot } from '../../src/workspaces/snapshot';
import { editedFiles, undoEdits } from '../../src/workspaces/tracked';
import type { Pool, Workspace } from '../../src/workspaces/workspace';
import type { Operation } from '../operations';

/** What the checks of one stage changed. They share a workspace, so it can't be told which of them did. */
export interface Edits {
  files: string[];
  /** The workspace as they left it. */
  tree: string;
}

const DIFF_LENGTH = 3000;

/** Once the next stage has started, the workspace is that stage's, and only the record tells of this one. */
export async function recordAndUndoEdits(
  { run }: Operation,
  { pool, workspace }: { pool: Pool; workspace: Workspace },
  key: string,
  nextHasStarted: boolean,
): Promise<Edits | undefined> {
  let edits = loadResult<Edits>(run, key);
  if (nextHasStarted) return edits;
  if (!edits) {
    const files = await editedFiles(pool, workspace);
    if (files.length === 0) return undefined;
    edits = { files, tree: (await snapshot(pool, workspace)).tree };
    await saveResult(run, key, edits);
  }
  await undoEdits(pool, workspace);
  return edits;
}

const baseKey = ({ graph }: Operation, stage: PlannedCheck[]): string =>
  `base-edits.${hashOf([stage.map(({ run }) => run), graph.workspace])}`;

/** Undefined if this host has not run the stage on the base. */
export const editsOnBase = (operation: Operation, stage: PlannedCheck[]): string[] | undefined =>
  loadResult<string[]>(operation.run, baseKey(operation, stage));

export const saveEditsOnBase = (operation: Operation, stage: PlannedCheck[], files: string[]): Promise<void> =>
  saveResult(operation.run, baseKey(operation, stage), files);

/** Files that the stage also changes on the base are excused. Any other fails each of its checks that had passed. */
export async function judgeEdits(
  operation: Operation,
  commit: string,
  stage: PlannedCheck[],
  edits: Edits,
  passed: string[],
): Promise<{ excused: ExcusedEdits[]; failures: CheckFailure[] }> {
  const onBase = editsOnBase(operation, stage) ?? [];
  const paths = unexcused(edits.files, onBase);
  const excused = excusedEditsOf(stage, onBase);
  if (paths.length === 0) return { excused, failures: [] };
  // More is read than is kept, so that no secret is cut in half before it can be recognised.
  const diff = await diffText(operation.run.refs, commit, edits.tree, { limit: 16 * DIFF_LENGTH, paths });
  const who = stage.length > 1 ? 'or another of its stage ' : '';
  const redact = sparingPaths(
    operation.redact,
    (path) => paths.includes(path) || paths.includes(path.slice('a/'.length)),
  );
  const how = redact(`${who}changed tracked files (${shortList(paths)}), so it did not check the commit`);
  const failures = stage
    .filter(({ name }) => passed.includes(name))
    .map(({ name, of }, position): CheckFailure => {
      const output = position === 0 ? head(redact(diff.text), DIFF_LENGTH) : '';
      return { name, of, how: head(how, 1000), output, cause: 'edits' };
    });
  return { excused, failures };
}
