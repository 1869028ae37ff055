// One call to an agent: a job, and the reading of its output in the same terms for every agent.
import { createReadStream, existsSync } from 'node:fs';
import { lstat, mkdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import type { AgentSpec, Tier } from '../graph/model';
import { hasStarted, type JobEnd, type JobLabel, runJob } from '../jobs/job';
import type { Supervisors } from '../jobs/launch';
import { jobRedactor, outputLines, outputTail, sandboxRefusals } from '../jobs/output';
import { isPathIn } from '../os/files';
import type { CallEnding, Conversation, Usage } from '../policy/endings';
import { sandboxSection } from '../policy/prompts/sandbox';
import type { ReportOf, Role } from '../policy/reports';
import { paragraphs } from '../text/excerpt';
import { isObject, tryParseJson } from '../text/json';
import { sparingPaths } from '../text/redact';
import type { Access, Env, Reading } from './adapter';
import { endingOf } from './ending';
import { ADAPTERS, commandOf } from './registry';
import { REPORT_LIMIT_BYTES, reportSchema } from './report';
import { type AgentSite, confineAgent } from './sandbox';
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
  /** Present if it runs in a sandbox. */
  site?: AgentSite;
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
  /** Whether its sandbox refused it something. */
  wasRefused?: true;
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
  const refusals = sandboxRefusals(call.dir);
  return {
    ...(refusals.length > 0 && { wasRefused: true }),
    ending: endingOf({ ...call, end, stderr, reading, redact, sandboxRefusals: refusals }),
    ...usageOfCall(reading, resume?.conversation),
    startedAt: end.startedAt,
    endedAt: end.endedAt,
  };
}

async function start(call: AgentCall<Role>, signal?: AbortSignal): Promise<JobEnd> {
  const { dir, agent, role, tier, resume, site, access, readable = [] } = call;
  const adapter = ADAPTERS[agent.use];
  // A job that is adopted keeps the place of its report, whatever has become of the settings.
  await mkdir(site && !hasStarted(dir) ? reportFolder(dir) : dir, { recursive: true, mode: 0o700 });
  const needs = { access, read: [dir, ...readable], write: [reportFolder(dir)] };
  const { confinement, env: own } = site ? await confineAgent(site, agent, needs) : {};
  const prompt = resume?.prompt ?? call.prompt;
  const env = {
    ...call.env,
    ...agent.env,
    ...own,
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
    access,
    confinement,
    tier,
    model: agent.models?.[tier],
    dir,
    readable,
    prompt: site ? paragraphs(prompt, sandboxSection(site.sandbox, role, access)) : prompt,
    schema: JSON.stringify(reportSchema(role, call.unusable, adapter.schemaStyle)),
    conversationId: resume?.conversation.id,
    budgetUsd: call.budgetUsd,
  });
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
      confinement,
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

/** A confined agent must not write the job's other files. */
const reportFolder = (dir: string): string => join(dir, 'report');
const isConfined = (dir: string): boolean => existsSync(reportFolder(dir));
const reportPath = (dir: string): string => join(isConfined(dir) ? reportFolder(dir) : dir, 'report.json');

async function readReport(dir: string): Promise<string | undefined> {
  // A link could lead to a file that its sandbox hides.
  const file = await (isConfined(dir) ? lstat : stat)(reportPath(dir)).catch(() => undefined);
  if (!file) return undefined;
  // Opening a pipe would wait for ever. Reading a few bytes past the limit is enough to have the report refused.
  return file.isFile() ? text(createReadStream(reportPath(dir), { end: REPORT_LIMIT_BYTES + 3 })) : '';
}
