// Runs `workspace.setup`. Its steps are cached like a Dockerfile's layers: when one runs again, so do those after it.
import { randomUUID } from 'node:crypto';
import { rename } from 'node:fs/promises';
import type { Setup } from '../graph/model';
import { ABSENT, fingerprint } from './inputs';
import { indexOf, partGit, withFreshIndex } from './private-index';
import { trackedFilesWrittenSince } from './sweep';
import {
  intactLayers,
  looseStamp,
  matchesStamp,
  productsOf,
  removeUntracked,
  stampUntracked,
  withFolders,
} from './untracked';
import {
  type Layer,
  type Part,
  type Pending,
  type Pool,
  readRecord,
  requireReady,
  type Stamps,
  timeOfRecord,
  type Workspace,
  writeRecord,
} from './workspace';
import { gitFilesWrittenSince, writeGitFiles } from './git-folder-changes';
import { acceptEdits, editedFiles, lines, touchedFiles } from './tracked';

/** The untracked files that no setup made: `copy` files, and edits made by hand. */
async function foreignFiles(pool: Pool, workspace: Workspace, parts: Part[], layers: Layer[]): Promise<Stamps> {
  const products = new Map(productsOf(layers));
  const untracked = await stampUntracked(pool, workspace, parts);
  return untracked.filter(([path]) => !products.has(path)).map(([path, stamp]) => [path, looseStamp(stamp)]);
}

/** The untracked files that setup made or changed, with the untracked folders that they are in. */
async function producedFiles(pool: Pool, workspace: Workspace, parts: Part[], foreign: Stamps): Promise<Stamps> {
  const before = new Map(foreign);
  const untracked = await stampUntracked(pool, workspace, parts);
  const changed = untracked.filter(([path, stamp]) => !matchesStamp(stamp, before.get(path)));
  const produced = withFolders(changed.map(([path]) => path));
  return untracked.filter(([path]) => produced.has(path));
}

/** Removes what the layers from `step` on produced, and earlier ones too if later steps wrote over theirs. */
async function undoLayers(
  pool: Pool,
  workspace: Workspace,
  parts: Part[],
  layers: Layer[],
  step: number,
): Promise<Layer[]> {
  const foreign = await foreignFiles(pool, workspace, parts, layers);
  const kept = await intactLayers(workspace, layers.slice(0, step));
  await removeUntracked(pool, workspace, parts, [...foreign, ...productsOf(kept)]);
  await writeRecord(workspace, 'layers', kept);
  return kept;
}

async function rememberTracked(pool: Pool, workspace: Workspace, parts: Part[]): Promise<void> {
  for (const part of parts) {
    await withFreshIndex(pool, workspace, part, async (run, index) => {
      await run(['update-index', '-z', '--remove', '--stdin'], lines(await touchedFiles(run)));
      await rename(index, indexOf(workspace, part, 'setup'));
    });
  }
}

/** A lock file that setup rewrote is not the agent's work, and a step that failed leaves nothing. */
async function restoreTracked(pool: Pool, workspace: Workspace, parts: Part[]): Promise<void> {
  for (const part of parts) {
    await partGit(pool, workspace, part, indexOf(workspace, part, 'setup'))(['checkout-index', '--all', '--force']);
  }
}

/**
 * Runs the steps that are due, once after each `checkOut`, and returns the first failure. `run` gets the same key
 * again after a crash, so that it adopts the job, and a new one after a failure.
 */
export async function setUp<F>(
  pool: Pool,
  workspace: Workspace,
  run: (step: Setup, key: string) => Promise<F | undefined>,
): Promise<F | undefined> {
  if (pool.setup.length === 0) return undefined;
  const ready = requireReady(workspace);
  if (ready.setup.kind === 'done') return undefined;
  const { parts } = ready;
  let layers = readRecord(workspace, 'layers') ?? [];

  async function finish(step: Setup, pending: Pending): Promise<F | undefined> {
    const failure = await run(step, pending.key);
    // `ready` was last written just before the step started.
    const startedAt = timeOfRecord(workspace, 'ready');
    const rewritten = await trackedFilesWrittenSince(workspace, startedAt);
    const keepsEdits = pool.forChecks && failure === undefined;
    if (!keepsEdits) await restoreTracked(pool, workspace, parts);
    layers = layers.slice(0, pending.step);
    if (failure === undefined) {
      const gitFiles = gitFilesWrittenSince(workspace, startedAt);
      const hasEdits = keepsEdits && rewritten.length > 0 && (await editedFiles(pool, workspace)).length > 0;
      layers.push({
        inputs: pending.inputs,
        products: await producedFiles(pool, workspace, parts, pending.foreign),
        rewritten,
        gitFiles,
        singleUse: hasEdits || !gitFiles || undefined,
      });
    } else {
      layers = await intactLayers(workspace, layers);
      await removeUntracked(pool, workspace, parts, [...pending.foreign, ...productsOf(layers)]);
    }
    await writeRecord(workspace, 'layers', layers);
    await writeRecord(workspace, 'ready', { ...ready, setup: { kind: 'due' } });
    return failure;
  }

  async function start(step: Setup, inputs: string): Promise<F | undefined> {
    writeGitFiles(workspace, layers);
    const foreign = await foreignFiles(pool, workspace, parts, layers);
    const pending = { step: layers.length, key: `setup-${randomUUID()}`, inputs, foreign };
    await rememberTracked(pool, workspace, parts);
    await writeRecord(workspace, 'ready', { ...ready, setup: { kind: 'pending', ...pending } });
    return finish(step, pending);
  }

  let index = 0;
  if (ready.setup.kind === 'pending') {
    const step = pool.setup[ready.setup.step];
    const failure = step && (await finish(step, ready.setup));
    if (failure !== undefined) return failure;
    index = ready.setup.step + 1;
  }
  for (let step = pool.setup[index]; step; step = pool.setup[index]) {
    const inputs = await fingerprint(pool, workspace, parts, step);
    if (layers[index]?.inputs === inputs) {
      index++;
      continue;
    }
    if (index < layers.length) {
      layers = await undoLayers(pool, workspace, parts, layers, index);
    } else if (inputs === ABSENT) {
      layers.push({ inputs, products: productsOf(layers) });
      await writeRecord(workspace, 'layers', layers);
    } else {
      const failure = await start(step, inputs);
      if (failure !== undefined) return failure;
    }
    index = layers.length;
  }
  writeGitFiles(workspace, layers);
  if (pool.forChecks && layers.some(({ singleUse }) => singleUse)) await acceptEdits(pool, workspace);
  await writeRecord(workspace, 'ready', { ...ready, setup: { kind: 'done' } });
  return undefined;
}

/** The steps that did not run, since none of their inputs is there. */
export function skippedSteps({ setup }: Pool, workspace: Workspace): Setup[] {
  const layers = readRecord(workspace, 'layers') ?? [];
  return setup.filter((_, step) => layers[step]?.inputs === ABSENT);
}
