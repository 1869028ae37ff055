// Finding a repository's runs, on this machine and on its remotes. Nothing here needs a server or a worker.
import { existsSync } from 'node:fs';
import { badInput } from '../errors';
import { BRANCHES, listRefs, RUNS } from '../git/refs';
import { fetchRefs, listRemote } from '../git/remote';
import { parseDocument } from '../os/documents';
import { hasEnded } from '../policy/status';
import { shortList } from '../text/excerpt';
import { refreshStatus, storeOf } from './records';
import { rememberedRemotes, type Repository } from './repository';
import {
  findRun,
  isRunId,
  localStatus,
  recordedRunIds,
  recordRun,
  type Run,
  runOf,
  type RunRecord,
  statusFile,
} from './runs';

/** Every id that is taken, by a run or by a branch. */
export async function listRunIds(root: string, remote?: string): Promise<string[]> {
  const here = await listRefs({ root }, [`${RUNS}*/base`, `${RUNS}*/tip`, BRANCHES]);
  const there = remote === undefined ? [] : (await listRemote({ root, remote }, `${RUNS}*/base`)).keys();
  // In both kinds of name the id is the fourth part.
  return [...new Set([...here.keys(), ...there].map((ref) => ref.split('/')[3] ?? ''))].sort();
}

/** Records on this machine a run that another host started, if the remote has it. */
export async function joinRun(repo: Repository, remote: string, id: string): Promise<Run | undefined> {
  if (!isRunId(id)) return undefined;
  const unread = runOf(repo, id, { workflowId: '', createdAt: '', remote });
  const text = await storeOf(unread).readDocument('record');
  if (text === undefined) return undefined;
  await fetchRefs({ ...unread.refs, remote }, ['base', 'tip']);
  return recordRun(runOf(repo, id, { ...parseDocument<RunRecord>(text, `The record of the run ${id}`), remote }));
}

/** Every run that was started, those that other hosts share with this one included. Oldest first. */
export async function listRuns(repo: Repository): Promise<Run[]> {
  for (const remote of rememberedRemotes(repo)) {
    for (const id of await listRunIds(repo.root, remote).catch(() => [])) {
      const run = findRun(repo, id) ?? (await joinRun(repo, remote, id));
      if (run && !hasEnded(localStatus(run) ?? { state: 'running' })) await refreshStatus(run);
    }
  }
  return recordedRunIds(repo)
    .flatMap((id) => findRun(repo, id) ?? [])
    .filter((run) => existsSync(statusFile(run)))
    .sort((a, b) => a.record.createdAt.localeCompare(b.record.createdAt));
}

/** The run named, else the only open one, else the latest. */
export async function pickRun(repo: Repository, id?: string): Promise<Run> {
  const runs = await listRuns(repo);
  const latest = runs.at(-1);
  if (!latest) throw badInput('This repository has no runs yet. Start one with `execgraph run`.');
  const ids = (some: Run[]): string => shortList(some.map((run) => run.id).reverse());
  if (id !== undefined) {
    const named = runs.find((run) => run.id === id);
    if (!named) throw badInput(`There is no run "${id}". This repository has ${ids(runs)}.`);
    return named;
  }
  const open = runs.length === 1 ? runs : runs.filter((run) => !hasEnded(localStatus(run) ?? { state: 'failed' }));
  if (open.length > 1) throw badInput(`Several runs are open: ${ids(open)}. Pick one with --run <id>.`);
  return open[0] ?? latest;
}

/** As `pickRun`, or else a run that is here only as refs, which is enough to verify it. */
export async function pickRunOrRefs(repo: Repository, id?: string): Promise<Run> {
  const isWanted = (other: string): boolean => other === (id ?? other);
  const recorded = await listRuns(repo);
  const fetched = [...(await listRefs(repo, [`${RUNS}*/tip`])).keys()].map((ref) => ref.split('/')[3] ?? '');
  const [only, ...others] = recorded.some((run) => isWanted(run.id)) ? [] : fetched.filter(isWanted);
  if (others.length > 0) throw badInput(`There are several runs: ${shortList(fetched)}. Pick one with --run <id>.`);
  if (only !== undefined) return runOf(repo, only, { workflowId: '', createdAt: '' });
  if (recorded.length > 0) return pickRun(repo, id);
  throw badInput(
    `This repository has no ${id === undefined ? 'runs' : `run "${id}"`}. ` +
      "If one was made in another clone, get it with `git fetch <that clone> 'refs/execgraph/*:refs/execgraph/*'`.",
  );
}
