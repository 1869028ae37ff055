// One call to an agent: a job, and the reading of its output in the same terms for every agent.
import { createReadStream } from 'node:fs';
import { mkdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import type { AgentSpec, Tier } from '../graph/model';
import { type JobEnd, type JobLabel, runJob } from '../jobs/job';
import type { Supervisors } from '../jobs/launch';
import { jobRedactor, outputLines, outputTail } from '../jobs/output';
import { isPathIn } from '../os/files';
import type { CallEnding, Conversation, Usage } from '../policy/endings';
import type { ReportOf, Role } from '../policy/reports';
import { isObject, tryParseJson } from '../text/json';
import { sparingPaths } from '../text/redact';
import type { Access, Env, Reading } from './adapter';
import { endingOf } from './ending';
import { ADAPTERS, commandOf } from './registry';
import { REPORT_LIMIT_BYTES, reportSchema } from './report';
import { usageOfCall } from './usage';

const STDERR_BYTES = 16 * 1024;

export interface AgentCall<R extends Role> {
  /** The job's folder. */
  dir: string;
  label: JobLabel;
  agent: AgentSpec;
  role: R;
  access: Access;
  tier: Tier;
  cwd: string;
  /** Absolute folders outside `cwd` that the agent must be able to read, in a reading call too. They must exist. */
  readable?: string[];
  /** The user's checkout, of which `cwd` is a workspace. */
  checkout?: string;
  env: Env;
  /** Self-contained: for an agent that starts fresh. */
  prompt: string;
  /** With a shorter prompt, for an agent that remembers. */
  resume?: { conversation: Conversation; prompt: string };
  /** The fields and values of the role's report that this call has no use for. */
  unusable?: string[];
  /** Files that its report may cite, though they may be gone from `cwd`. */
  changedFiles?: string[];
  budgetUsd?: number;
  timeoutMs: number;
  supervisors?: Supervisors;
}

export interface AgentResult<R extends Role> {
  ending: CallEnding<ReportOf<R>>;
  conversation?: Conversation;
  /** Of this call alone. */
  usage: Usage;
  startedAt: number;
  endedAt: number;
}

/** Calling again with the same `dir` adopts the job and gives the same result. Aborting only stops following it. */
export async function callAgent<R extends Role>(call: AgentCall<R>, signal?: AbortSignal): Promise<AgentResult<R>> {
  const resume = ADAPTERS[call.agent.use].capabilities.resumes ? call.resume : undefined;
  const end = await start({ ...call, resume }, signal);
  const stderr = stripVTControlCharacters(outputTail(call.dir, 'stderr', STDERR_BYTES));
  const reading = await read(call, end, stderr);
  if (resume && reading.unresumable) return callAgent({ ...call, dir: `${call.dir}-fresh`, resume: undefined }, signal);
  const redact = sparingPaths(jobRedactor(call.dir), isPathIn(call.cwd, call.changedFiles));
  return {
    ending: endingOf({ ...call, end, stderr, reading, redact }),
    ...usageOfCall(reading, resume?.conversation),
    startedAt: end.startedAt,
    endedAt: end.endedAt,
  };
}

async function start(call: AgentCall<Role>, signal?: AbortSignal): Promise<JobEnd> {
  const { dir, agent, role, tier, resume } = call;
  const adapter = ADAPTERS[agent.use];
  const env = {
    ...call.env,
    ...agent.env,
    EXECGRAPH_ROLE: role,
    EXECGRAPH_TIER: tier,
    EXECGRAPH_REPORT: reportPath(dir),
  };
  const launch = await adapter.launch({
    command: commandOf(agent),
    args: agent.args ?? [],
    cwd: call.cwd,
    env,
    checkout: call.checkout,
    access: call.access,
    tier,
    model: agent.models?.[tier],
    dir,
    readable: call.readable ?? [],
    prompt: resume?.prompt ?? call.prompt,
    schema: JSON.stringify(reportSchema(role, call.unusable, adapter.schemaStyle)),
    conversationId: resume?.conversation.id,
    budgetUsd: call.budgetUsd,
  });
  await mkdir(dir, { recursive: true, mode: 0o700 });
  for (const [name, content] of Object.entries(launch.files ?? {})) await writeFileAtomic(join(dir, name), content);
  await Promise.allSettled((launch.folders ?? []).map((folder) => mkdir(folder, { recursive: true })));
  return runJob(
    {
      dir,
      label: call.label,
      argv: launch.argv,
      stdin: launch.stdin,
      cwd: call.cwd,
      env: { ...launch.env, ...env },
      timeoutMs: call.timeoutMs,
      silenceMs: agent.silence ?? adapter.silenceMs,
    },
    signal,
    call.supervisors,
  );
}

const read = ({ agent, role, cwd, dir }: AgentCall<Role>, end: JobEnd, stderr: string): Promise<Reading> =>
  ADAPTERS[agent.use].read({ role, cwd, end, stderr, events: eventsOf(dir), reportFile: () => readReport(dir) });

async function* eventsOf(dir: string): AsyncIterable<unknown> {
  for await (const line of outputLines(dir, 'stdout')) {
    const event = line.startsWith('{') ? tryParseJson(line) : undefined;
    if (isObject(event)) yield event;
  }
}

const reportPath = (dir: string): string => join(dir, 'report.json');

async function readReport(dir: string): Promise<string | undefined> {
  const file = await stat(reportPath(dir)).catch(() => undefined);
  if (!file) return undefined;
  // Opening a pipe would wait for ever. Reading a few bytes past the limit is enough to have the report refused.
  return file.isFile() ? text(createReadStream(reportPath(dir), { end: REPORT_LIMIT_BYTES + 3 })) : '';
}
