// Getting one valid report from one agent. Each call is a job whose key is its input, so repeating this costs nothing.
import { join } from 'node:path';
import { type AgentResult, callAgent } from '../../agents/call';
import { checkAgent } from '../../agents/preflight';
import { withProgramFound } from '../../agents/registry';
import { treeOf } from '../../git/commits';
import { changesBetween } from '../../git/contents';
import type { AgentSpec } from '../../graph/model';
import { jobEnvironment } from '../../jobs/environment';
import { hasStarted, liveJobs, stopJobs } from '../../jobs/job';
import { readDocumentFile, writeDocumentFile } from '../../os/documents';
import { hashOf } from '../../os/hash';
import type { Conversation } from '../../policy/endings';
import type { Judged, PlanReport } from '../../policy/planner/report';
import { retryPrompt } from '../../policy/prompts/plan';
import { loadConfig, withDefaults } from '../../store/config';
import { head, plural, shortList } from '../../text/excerpt';
import { elapsedText } from '../../views/words';
import { checkOut } from '../../workspaces/check-out';
import { snapshot } from '../../workspaces/snapshot';
import { lastLine } from '../logs';
import { diagnosisText } from '../preflight';
import { jobsIn, type Session } from './session';

const RETRIES = 2;
const TIMEOUT_MS = 60 * 60_000;
const PROGRESS_MS = 1000;
/** How long progress may say nothing. */
const QUIET_MS = 30_000;
const MAX_PROBLEMS_SHOWN = 10;

export interface PlannerRequest<Value> {
  /** For progress, as in "Refining 12 nodes". */
  title: string;
  prompt: string;
  /** The report's fields that this call has no use for. */
  unusable: string[];
  judge(report: PlanReport, isFirstTry: boolean): Judged<Value>;
}

export type PlannerOutcome<Value> =
  | { kind: 'report'; report: PlanReport; value: Value }
  | { kind: 'limit'; detail: string; /** In ms since the epoch. */ resetsAt?: number }
  | { kind: 'outage' | 'no_credit' | 'failure'; detail: string };

interface Turn {
  prompt: string;
  resume?: { conversation: Conversation; prompt: string };
}

/** Tells what the planner is doing, until the returned function is called. */
function showProgress(session: Session): () => void {
  let last = { line: '', at: Date.now() };
  const timer = setInterval(() => {
    const [job] = liveJobs(jobsIn(session));
    const line = (job && lastLine(job)) ?? last.line;
    if (!job || (line === last.line && Date.now() - last.at < QUIET_MS)) return;
    session.tell(
      `  ${elapsedText(Date.now() - job.startedAt)} ${line === last.line ? 'still working' : head(line, 160)}`,
    );
    last = { line, at: Date.now() };
  }, PROGRESS_MS);
  return () => clearInterval(timer);
}

/** What the call changed in the workspace. It is recorded, since the next call resets the workspace. */
async function editsOf({ pool, workspace }: Session, dir: string): Promise<string[]> {
  const file = join(dir, 'edits.json');
  const recorded = readDocumentFile<{ paths: string[] }>(file);
  if (recorded) return recorded.paths;
  const [{ tree, dirtySubmodules }, clean] = await Promise.all([
    snapshot(pool, workspace),
    treeOf(pool.refs, pool.base),
  ]);
  const changes = tree === clean ? [] : await changesBetween(pool.refs, clean, tree);
  const paths = [...changes.map(({ path }) => path), ...dirtySubmodules];
  await writeDocumentFile(file, { paths });
  return paths;
}

/** Why the agent can't work here, if it can't. */
async function refusalOf({ workspace, place, tell, calls }: Session, agent: AgentSpec): Promise<string | undefined> {
  const found = await checkAgent(agent, { cwd: workspace.path, ...place(), access: 'read' });
  const failures = found.filter(({ level }) => level === 'failure');
  if (failures.length > 0) return failures.map(diagnosisText).join('\n');
  for (const one of calls.length === 0 ? found : []) {
    if (one.level === 'warning') tell(`Warning: ${diagnosisText(one)}`);
    else if (one.subject.endsWith(' login')) tell(diagnosisText(one));
  }
  return undefined;
}

async function runTurn(
  session: Session,
  spec: AgentSpec,
  { title, unusable }: PlannerRequest<unknown>,
  turn: Turn,
  attempt: number,
): Promise<AgentResult<'plan'> & { edits: string[] }> {
  const { pool, workspace, tell } = session;
  const dir = join(jobsIn(session), hashOf([spec, turn.prompt, attempt]));
  const isAdopted = hasStarted(dir);
  if (isAdopted) {
    tell(`${title}: adopting the call that an earlier command made.`);
  } else {
    // A killed command may have left another agent at work in this workspace.
    await stopJobs(jobsIn(session), () => true);
    await checkOut(pool, workspace, pool.base);
  }
  const { env, site } = session.place();
  const shell = { cwd: session.repo.root, env: jobEnvironment(process.env) };
  const agent = withProgramFound(withDefaults(spec, await loadConfig()), shell, { cwd: workspace.path, env });
  const refusal = isAdopted || attempt > 0 ? undefined : await refusalOf(session, agent);
  if (refusal !== undefined) {
    const [usage, now] = [{ usd: null, tokens: null }, Date.now()];
    return { ending: { kind: 'no_program', detail: refusal }, usage, startedAt: now, endedAt: now, edits: [] };
  }
  if (!isAdopted) tell(`${title} with ${agent.use}${attempt > 0 ? `, try ${attempt + 1} of ${RETRIES + 1}` : ''}.`);
  session.unsettled.push(dir);
  const stopShowing = showProgress(session);
  const result = await callAgent(
    {
      ...{ dir, agent, env, site, unusable, ...turn },
      ...{ role: 'plan', access: 'read', tier: 'capable', timeoutMs: TIMEOUT_MS },
      label: { node: null, kind: 'plan', title, agent: agent.use, owner: 'planner' },
      cwd: workspace.path,
      checkout: session.repo.root,
      readable: [session.documents],
    },
    session.signal,
  ).finally(stopShowing);
  session.calls.push(result.usage);
  return { ...result, edits: await editsOf(session, dir) };
}

const problemList = (problems: string[]): string =>
  [
    ...problems.slice(0, MAX_PROBLEMS_SHOWN),
    ...(problems.length > MAX_PROBLEMS_SHOWN ? [`… and ${problems.length - MAX_PROBLEMS_SHOWN} more.`] : []),
  ]
    .map((problem) => `\n  ${problem}`)
    .join('');

/** A report that is not valid goes back with its problems, twice at most. */
export async function callPlanner<Value>(
  session: Session,
  spec: AgentSpec,
  request: PlannerRequest<Value>,
): Promise<PlannerOutcome<Value>> {
  let turn: Turn = { prompt: request.prompt };
  for (let attempt = 0; ; attempt++) {
    const { ending, conversation, edits } = await runTurn(session, spec, request, turn, attempt);
    const { kind } = ending;
    if (kind === 'limit') return ending;
    if (kind === 'outage' || kind === 'no_credit') return { kind, detail: ending.detail };
    // As after a reboot, which says nothing about the planner.
    if (kind === 'lost' && attempt < RETRIES) continue;
    if (kind !== 'finished' && kind !== 'invalid_report') return { kind: 'failure', detail: ending.detail };

    const problems: string[] = [];
    if (edits.length > 0)
      problems.push(`The planner may change no file, but changed ${shortList(edits)}. That is undone.`);
    if (ending.kind !== 'finished') {
      problems.push(ending.detail);
    } else if (ending.report.status === 'BLOCKED') {
      return {
        kind: 'failure',
        detail: `It found no way to do this: ${ending.report.summary ?? 'it gave no reason.'}`,
      };
    } else {
      const judged = request.judge(ending.report, attempt === 0);
      if (judged.kind === 'invalid') problems.push(...judged.problems);
      else if (problems.length === 0) return { kind: 'report', report: ending.report, value: judged.value };
    }
    if (attempt === RETRIES)
      return {
        kind: 'failure',
        detail: `Its report was still not valid after ${RETRIES + 1} tries:${problemList(problems)}`,
      };
    session.tell(`The report goes back with ${plural(problems.length, 'problem')}:${problemList(problems)}`);
    const report = ending.kind === 'finished' ? JSON.stringify(ending.report) : undefined;
    turn = {
      prompt: retryPrompt(problems, { prompt: request.prompt, report }),
      resume: conversation && { conversation, prompt: retryPrompt(problems) },
    };
  }
}
