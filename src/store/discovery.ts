// Finding a repository's runs, on this machine and on its remotes. Nothing here needs a server or a worker.
import { existsSync } from 'node:fs';
import { badInput } from '../errors';
import { BRANCHES, listRefs, RUNS } from '../git/refs';
import { fetchRefs, listRemote } from '../git/remote';
import { parseDocument } from '../os/documents';
import { hasEnded } from '../policy/status';
import { shortList } from '../text/excerpt';
import { refreshStatus } from './records';
import { recoverRun } from './recovery';
import { RemoteStore } from './remote';
import { isWorkspace, rememberedRemotes, type Repository } from './repository';
import {
  findRun,
  isElsewhere,
  isRunId,
  localStatus,
  recordedRunIds,
  recordRun,
  type Run,
  runOf,
  type RunRecord,
  statusFile,
  unreadRun,
} from './runs';
import { StoreMemory } from './store';

/** In a run's refs and in its branch, the id is the fourth part. */
const idIn = (ref: string): string => ref.split('/')[3] ?? '';

/** Every id that is taken, by a run or by a branch. */
export async function listRunIds(root: string, remote?: string): Promise<string[]> {
  const here = await listRefs({ root }, [`${RUNS}*/base`, `${RUNS}*/tip`, BRANCHES]);
  const there = remote === undefined ? [] : (await listRemote({ root, remote }, `${RUNS}*/base`)).keys();
  return [...new Set([...here.keys(), ...there].map(idIn))].sort();
}

/** Records on this machine a run that another host started, if the remote has it. */
async function joinRun(repo: Repository, remote: string, id: string): Promise<Run | undefined> {
  if (!isRunId(id)) return undefined;
  const unread = unreadRun(repo, id, remote);
  const text = await new RemoteStore(unread, new StoreMemory(), remote).fetchDocument('record');
  if (text === undefined) return undefined;
  await fetchRefs({ ...unread.refs, remote }, ['base', 'tip']);
  return recordRun(runOf(repo, id, { ...parseDocument<RunRecord>(text, `The record of the run ${id}`), remote }));
}

/** A shared run that was recovered from this clone's refs is joined too, once its remote is known. */
export async function findOrJoin(repo: Repository, remotes: Iterable<string>, id: string): Promise<Run | undefined> {
  const found = findRun(repo, id);
  if (found && !(isElsewhere(found) && found.record.workflowId.includes('@shared-'))) return found;
  for (const remote of remotes) {
    const joined = await joinRun(repo, remote, id);
    if (joined) return joined;
  }
  return found;
}

/** Every run that was started, here or wherever the repository's refs and remotes are from. Oldest first. */
export async function listRuns(repo: Repository): Promise<Run[]> {
  for (const remote of rememberedRemotes(repo)) {
    for (const id of await listRunIds(repo.root, remote).catch(() => [])) {
      const run = await findOrJoin(repo, [remote], id);
      if (run && !hasEnded(localStatus(run) ?? { state: 'running' })) await refreshStatus(run);
    }
  }
  const recorded = new Set(recordedRunIds(repo).filter((id) => findRun(repo, id)));
  for (const ref of (await listRefs(repo, [`${RUNS}*/tip`])).keys()) {
    if (!recorded.has(idIn(ref)) && isRunId(idIn(ref))) await recoverRun(repo, idIn(ref));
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
  if (!latest && isWorkspace(repo))
    throw badInput("This is one of a run's workspaces. Leave it, and give the command in your own checkout.");
  if (!latest)
    throw badInput(
      'This repository has no runs yet. Start one with `execgraph run`, or get those of another clone with ' +
        "`git fetch <that clone> '+refs/execgraph/*:refs/execgraph/*'`.",
    );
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
