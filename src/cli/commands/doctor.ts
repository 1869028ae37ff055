import { existsSync } from 'node:fs';
import { diagnoseGit, inspectCheckout } from '../../git/checkout';
import { diagnoseNotify } from '../../api/notify';
import { chooseAgents, draftPlan } from '../../api/plans';
import { diagnoseAgents, diagnoseDisk, diagnosePlan, diagnosisText } from '../../api/preflight';
import { EXIT, isUserError } from '../../errors';
import type { AgentName } from '../../graph/model';
import type { Diagnosis } from '../../policy/diagnosis';
import { loadConfig } from '../../store/config';
import { connect, findServer } from '../../temporal/connection';
import { DEFAULT_GRAPH_FILE } from '../../api/graph-file';
import { configFile } from '../../os/paths';
import { openRepository, repositoryIfAny } from '../../store/repository';
import { installedProgram } from '../../temporal/server/program';
import { graphFrom } from '../graph';
import { print, printJson } from '../output';
import type { JsonFlag } from '../usage/define';

export interface DoctorFlags extends JsonFlag {
  agent?: AgentName;
}

const MARKS = { ok: 'ok     ', warning: 'warning', failure: 'FAILED ' };
const UNMARKED = ' '.repeat(MARKS.ok.length + 1);

/** What would stop another command is one more finding here. */
const examine = (subject: string, look: () => Promise<Diagnosis[]>): Promise<Diagnosis[]> =>
  look().catch((error: unknown) => {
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
  if (!server) return [diagnoseProgram()];
  await (await connect(server)).close();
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

async function diagnoseConfig(): Promise<Diagnosis[]> {
  await loadConfig();
  const detail = existsSync(configFile()) ? configFile() : `None. Your defaults can go in ${configFile()}`;
  return [{ subject: 'config', level: 'ok', detail }];
}

async function diagnoseDefaults(agent: AgentName | undefined): Promise<Diagnosis[]> {
  const cwd = (await repositoryIfAny())?.root ?? process.cwd();
  const agents = await examine('agent', async () => {
    const { implementer, reviewer } = chooseAgents({}, await loadConfig(), agent);
    const same = JSON.stringify(reviewer) === JSON.stringify(implementer);
    const others = same ? [] : [{ spec: reviewer, access: 'read' as const }];
    return diagnoseAgents([{ spec: implementer, access: 'write' }, ...others], cwd);
  });
  return [...agents, ...(await diagnoseNotify(undefined, cwd))];
}

async function diagnoseRun(file: string | undefined, agent: AgentName | undefined): Promise<Diagnosis[]> {
  const config = await examine('config', diagnoseConfig);
  const readable = config.every(({ level }) => level === 'ok');
  if (readable && file !== undefined) {
    const plan = await examine('run', async () => {
      const { root } = await openRepository();
      return diagnosePlan(await draftPlan(await graphFrom(file), root, { agent }, new Set()), root);
    });
    return [...config, ...plan];
  }
  const git = await examine('git', async () => diagnoseGit((await openRepository()).root));
  return [...config, ...git, ...(readable ? await diagnoseDefaults(agent) : []), await diagnoseDisk()];
}

export async function doctor(named: string | undefined, { agent, json }: DoctorFlags): Promise<void> {
  const file = named ?? (existsSync(DEFAULT_GRAPH_FILE) ? DEFAULT_GRAPH_FILE : undefined);
  const found = await Promise.all([
    diagnoseRun(file, agent),
    examine('base', diagnoseBase),
    examine('Temporal', diagnoseTemporal),
  ]);
  const checks = found.flat();
  const ok = checks.every(({ level }) => level !== 'failure');
  if (json) printJson({ ok, checks });
  else
    print(
      checks
        .map((check) => `${MARKS[check.level]} ${diagnosisText(check).replaceAll('\n', `\n${UNMARKED}`)}`)
        .join('\n'),
    );
  if (!ok) process.exitCode = EXIT.failed;
}
