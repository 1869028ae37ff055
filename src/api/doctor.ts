// Everything that `doctor` checks: what a run checks before it starts, and the server.
import { existsSync } from 'node:fs';
import { isUserError } from '../errors';
import { diagnoseGit, inspectCheckout } from '../git/checkout';
import type { AgentName } from '../graph/model';
import { configFile } from '../os/paths';
import type { Tell } from '../os/tell';
import type { Diagnosis } from '../policy/diagnosis';
import { loadConfig } from '../store/config';
import { openRepository, repositoryIfAny } from '../store/repository';
import { localStatus } from '../store/runs';
import { requireAnswer } from '../temporal/connect';
import { findServer } from '../temporal/connection';
import { damagedDatabaseText } from '../temporal/server/database';
import { installedProgram } from '../temporal/server/program';
import type { RunSandbox } from '../workspaces/sandbox';
import { diagnoseWorkspaces } from './diagnose-workspaces';
import { DEFAULT_GRAPH_FILE, loadGraphAndWarn } from './graph-file';
import { diagnoseNotify } from './notify';
import { chooseAgents, draftPlan } from './plans';
import { diagnoseAgents, diagnoseDisk, diagnosePlan } from './preflight';
import { listRuns } from './runs';
import { diagnoseSandbox, requireSandbox, sandboxFor } from './sandbox';
import { stallsOf } from './stalls';

export { diagnosisText } from './preflight';

/** An error that would stop another command becomes a failed diagnosis here. */
const catching = (subject: string, check: () => Promise<Diagnosis[]>): Promise<Diagnosis[]> =>
  check().catch((error: unknown) => {
    if (!isUserError(error)) throw error;
    return [{ subject, level: 'failure', detail: error.message }];
  });

function diagnoseProgram(): Diagnosis {
  const program = installedProgram();
  if (program) return { subject: 'Temporal', level: 'ok', detail: `${program} is started when a run needs it.` };
  return {
    subject: 'Temporal',
    level: 'warning',
    detail: 'Its server is not installed yet.',
    fix: 'The first run fetches it, or `execgraph up` does now.',
  };
}

async function diagnoseTemporal(): Promise<Diagnosis[]> {
  const server = await findServer();
  const damaged = server?.pid === null ? undefined : damagedDatabaseText();
  if (damaged) return [{ subject: 'Temporal', level: 'failure', detail: damaged }];
  if (!server) return [diagnoseProgram()];
  await requireAnswer(server);
  return [
    {
      subject: 'Temporal',
      level: 'ok',
      detail: `${server.pid === null ? 'The' : 'The embedded'} server answers at ${server.address}.`,
    },
  ];
}

/** A run needs a commit to start from. Outside a repository, the other checks say so. */
async function diagnoseBase(): Promise<Diagnosis[]> {
  const repo = await repositoryIfAny();
  if (repo) await inspectCheckout(repo.root);
  return [];
}

async function diagnoseOpenRuns(): Promise<Diagnosis[]> {
  const repo = await repositoryIfAny();
  return (repo ? await listRuns(repo) : []).flatMap((run) => {
    const status = localStatus(run);
    return (status ? stallsOf(run, status) : [])
      .filter(({ reason }) => reason !== damagedDatabaseText())
      .map(({ kind, reason }): Diagnosis => ({
        subject: `run ${run.id}`,
        level: ['workflow', 'service', 'connection'].includes(kind) ? 'failure' : 'warning',
        detail: reason,
      }));
  });
}

async function diagnoseConfig(): Promise<Diagnosis[]> {
  await loadConfig();
  const detail = existsSync(configFile()) ? configFile() : `None. Your defaults can go in ${configFile()}`;
  return [{ subject: 'config', level: 'ok', detail }];
}

/** Agents are asked from inside the sandbox, so not at all if one is wanted and none starts. */
async function withSandbox(confined: RunSandbox | undefined, rest: () => Promise<Diagnosis[]>): Promise<Diagnosis[]> {
  const sandbox = await diagnoseSandbox(confined !== undefined);
  return sandbox.level === 'failure' ? [sandbox] : [...(await rest()), sandbox];
}

async function diagnoseDefaults(agent: AgentName | undefined, confined?: RunSandbox): Promise<Diagnosis[]> {
  const repo = await repositoryIfAny();
  const cwd = repo?.root ?? process.cwd();
  const agents = await catching('agent', async () => {
    const { implementer, reviewer } = chooseAgents({}, await loadConfig(), agent);
    const same = JSON.stringify(reviewer) === JSON.stringify(implementer);
    const others = same ? [] : [{ spec: reviewer, access: 'read' as const }];
    return diagnoseAgents([{ spec: implementer, access: 'write' }, ...others], { repo, confined });
  });
  return [...agents, ...(await diagnoseNotify(undefined, cwd))];
}

async function diagnoseRun(file: string | undefined, agent: AgentName | undefined, tell: Tell): Promise<Diagnosis[]> {
  const config = await catching('config', diagnoseConfig);
  const readable = config.every(({ level }) => level === 'ok');
  if (readable && file !== undefined) {
    const plan = await catching('run', async () => {
      const repo = await openRepository();
      const draft = await draftPlan(await loadGraphAndWarn(file, tell), repo.root, { agent }, new Set());
      const confined = await sandboxFor(draft.graph.sandbox, false);
      return withSandbox(confined, async () => {
        await requireSandbox(confined, repo);
        return diagnosePlan(draft, repo, { confined });
      });
    });
    return [
      ...config,
      ...plan,
      ...(plan.some(({ subject }) => subject === 'sandbox') ? [] : [await diagnoseSandbox(false)]),
    ];
  }
  const git = await catching('git', async () => {
    const repo = await openRepository();
    return [...(await diagnoseGit(repo.root)), ...(await diagnoseWorkspaces(repo))];
  });
  const confined = readable ? await sandboxFor(undefined, false) : undefined;
  const defaults = readable ? await withSandbox(confined, () => diagnoseDefaults(agent, confined)) : [];
  return [...config, ...git, ...defaults, await diagnoseDisk()];
}

export async function diagnose(
  named: string | undefined,
  agent: AgentName | undefined,
  tell: Tell,
): Promise<Diagnosis[]> {
  const file = named ?? (existsSync(DEFAULT_GRAPH_FILE) ? DEFAULT_GRAPH_FILE : undefined);
  const found = await Promise.all([
    diagnoseRun(file, agent, tell),
    catching('base', diagnoseBase),
    catching('Temporal', diagnoseTemporal),
    catching('runs', diagnoseOpenRuns),
  ]);
  return found.flat();
}
