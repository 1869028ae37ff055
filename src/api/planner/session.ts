// The folder of one `draft` or `refine`: its workspace and its jobs. It outlives a killed command, so that the same
// command finds its calls again, and is removed once the graph is written.
import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { failed } from '../../errors';
import { inspectCheckout } from '../../git/checkout';
import type { AgentName, AgentSpec, Graph } from '../../graph/model';
import { jobEnvironment } from '../../jobs/environment';
import { namesIn } from '../../jobs/folder';
import { stopJobs } from '../../jobs/job';
import { readDocumentFile, writeDocumentFile } from '../../os/documents';
import { holderOf, tryLock } from '../../os/file-lock';
import { hashOf } from '../../os/hash';
import { removeTree } from '../../os/remove';
import type { Tell } from '../../os/tell';
import type { Usage } from '../../policy/endings';
import { sandboxText } from '../../policy/sandbox/settings';
import { agentFor, loadConfig } from '../../store/config';
import type { Repository } from '../../store/repository';
import { plural, shortList } from '../../text/excerpt';
import { acquireWorkspace } from '../../workspaces/pool';
import { PoolLocks } from '../../workspaces/pool-locks';
import { type JobPlace, placeIn } from '../../workspaces/sandbox';
import type { Pool, Workspace } from '../../workspaces/workspace';
import { chooseAgents } from '../plans';
import { requireSandbox, sandboxFor } from '../sandbox';

export interface PlannerOptions {
  /** A folder in the repository, from which relative paths start. Default: the current one. */
  cwd?: string;
  output?: string;
  force?: boolean;
  /** Whole-tree checks, in place of the proposed ones or the graph's. */
  check?: string[];
  agent?: AgentName;
  /** Confines the planner, whatever the graph says. */
  sandbox?: boolean;
  tell?: Tell;
  /** Only stops the waiting: the planner goes on, and the same request adopts its call. */
  signal?: AbortSignal;
}

export interface Session {
  repo: Repository;
  dir: string;
  /** The one to ask next: a fallback, once the first was held back. */
  planner: AgentSpec;
  pool: Pool;
  workspace: Workspace;
  /** For the workspace as it is now. */
  place: () => JobPlace;
  /** A folder of files for the planner to read. */
  documents: string;
  /** What each call has used, those of a killed command included. */
  calls: Usage[];
  /** The jobs since the last report that was accepted. */
  unsettled: string[];
  tell: Tell;
  signal?: AbortSignal;
}

interface Request {
  repo: Repository;
  /** The absolute path of the file to write. Each has one session, so a new request for it replaces an old one. */
  output: string;
  /** All else that makes two commands the same. */
  identity: unknown;
  graph?: Graph;
  /** Files that the planner is given, from the root, so that it lacks nothing if they are not committed. */
  given: string[];
}

const planningDir = (repo: Repository): string => join(repo.dir, 'planning');
const lockOf = (dir: string): string => `${dir}.lock`;
export const jobsIn = ({ dir }: Pick<Session, 'dir'>): string => join(dir, 'jobs');

/** A flag outranks the planner's role in the graph or the config, which outranks the implementer's. */
async function choosePlanner(written: Graph['agents'] = {}, flag?: AgentName): Promise<AgentSpec> {
  const config = await loadConfig();
  const specs = (['planner', 'implementer'] as const).flatMap((role) => [written[role], agentFor(role, config)]);
  const implementer = specs.find((spec) => spec && (flag === undefined || spec.use === flag));
  return chooseAgents({ implementer }, config, flag).implementer;
}

async function discard(dir: string): Promise<void> {
  await stopJobs(jobsIn({ dir }), () => true);
  await removeTree(dir);
}

async function open(dir: string, request: Request, options: PlannerOptions): Promise<Session> {
  const { repo, graph, given } = request;
  const { tell = () => {}, signal } = options;
  const [{ base, uncommitted }, planner] = await Promise.all([
    inspectCheckout(repo.root),
    choosePlanner(graph?.agents, options.agent),
  ]);
  const confined = await sandboxFor(graph?.sandbox, options.sandbox);
  await requireSandbox(confined, repo);
  if (confined && graph) tell(sandboxText(confined.sandbox, graph));
  const unseen = uncommitted.filter((path) => !given.includes(path));
  if (unseen.length > 0) {
    const changes = `${plural(unseen.length, 'uncommitted change')}: ${shortList(unseen, 5)}`;
    tell(`Warning: the planner reads ${base.slice(0, 8)}, without ${changes}.`);
  }
  const [file, key] = [
    join(dir, 'request.json'),
    hashOf([request.identity, options.check ?? [], base, ...(confined ? ['confined'] : [])]),
  ];
  if (readDocumentFile<{ key: string }>(file)?.key !== key) {
    await discard(dir);
    await writeDocumentFile(file, { key });
  }
  const refs = { root: repo.root, gitDir: repo.gitDir, run: 'planning' };
  // Setup is left out: reading needs none, and a draft's is not approved yet.
  const pool = { refs, dir: join(dir, 'workspaces'), locks: new PoolLocks(), base, copy: [], setup: [] };
  const workspace = await acquireWorkspace(pool, 'planner');
  const shell = jobEnvironment(process.env);
  const place = (): JobPlace =>
    placeIn(workspace.path, { shell, checkout: repo, configured: graph?.workspace.env, confined });
  const documents = join(dir, 'documents');
  await mkdir(documents, { recursive: true });
  return { repo, dir, planner, pool, workspace, place, documents, calls: [], unsettled: [], tell, signal };
}

export async function withSession<T>(
  request: Request,
  options: PlannerOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const dir = join(planningDir(request.repo), hashOf(request.output));
  const release = tryLock(lockOf(dir));
  if (!release) {
    const pid = holderOf(lockOf(dir))?.pid;
    throw failed(`Process ${pid} is planning ${request.output} already. Wait for it, or give -o another file.`);
  }
  try {
    const result = await work(await open(dir, request, options));
    await discard(dir);
    return result;
  } finally {
    release();
  }
}

/** Makes a repeated command call again, rather than find these calls' failure. Returns where their logs now are. */
export async function setAside(session: Session): Promise<string> {
  const folder = join(session.dir, 'failed');
  await removeTree(folder);
  await mkdir(folder, { recursive: true });
  const dirs = session.unsettled.splice(0).flatMap((dir) => [dir, `${dir}-fresh`]);
  for (const [index, dir] of dirs.filter(existsSync).entries()) await rename(dir, join(folder, String(index + 1)));
  return folder;
}

/** The folders of commands that were killed or failed, and not repeated. */
export const abandonedSessions = (repo: Repository): string[] =>
  namesIn(planningDir(repo))
    .map((name) => join(planningDir(repo), name))
    .filter((dir) => !dir.endsWith('.lock') && !holderOf(lockOf(dir)));

/** Stops its planner, if that still runs. A session that a command has taken up meanwhile stays. */
export async function removeSession(dir: string): Promise<void> {
  const release = tryLock(lockOf(dir));
  if (release) await discard(dir).finally(release);
}
