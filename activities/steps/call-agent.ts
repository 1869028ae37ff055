// One call to an agent. Its report is redacted and truncated, since it goes into Temporal's history.
import { posix } from 'node:path';
import { callAgent } from '../../src/agents/call';
import { withProgramFound } from '../../src/agents/registry';
import { lineCount } from '../../src/git/contents';
import { type AgentSpec, chainOf, type Tier } from '../../src/graph/model';
import { isPathIn } from '../../src/os/files';
import type { CallEnding, Conversation } from '../../src/policy/endings';
import { itemAt } from '../../src/policy/outline';
import type { Citation, ReportOf, Role } from '../../src/policy/reports';
import { evidenceOf } from '../../src/policy/work/findings';
import type { Called } from '../../src/policy/work/work';
import { warmRules } from '../../src/scan/credentials';
import { loadConfig, withDefaults } from '../../src/store/config';
import { planCopyDir } from '../../src/store/runs';
import { head } from '../../src/text/excerpt';
import { sparingPaths } from '../../src/text/redact';
import { jobPlaceIn, type RunContext } from '../context';
import type { Operation } from '../operations';
import { withJobLock } from './job-lock';

const DEFAULT_TIMEOUT_MS = 60 * 60_000;
const MAX_TEXT = 4000;
const MAX_ITEMS = 50;
/** By then the agent has started, and the worker only waits. */
const WARM_RULES_AFTER_MS = 100;

interface AgentRequest<R extends Role> {
  role: R;
  review?: string;
  agent: AgentSpec;
  /** Its place in the chain of fallbacks. */
  fallback?: number;
  /** The unit, and the member whose id the agent is given. Null for the review at the end. */
  node: string | null;
  member?: string;
  title: string;
  access: 'write' | 'read';
  tier: Tier;
  cwd: string;
  readable?: string[];
  prompt: string;
  resume?: { conversation: Conversation; prompt: string };
  unusable?: string[];
  changedFiles?: string[];
  budgetUsd?: number;
  timeout?: number;
}

export const agentCalled = (first: AgentSpec, { fallback = 0 }: { fallback?: number }): AgentSpec =>
  itemAt(chainOf(first), fallback);

/** After a reset in Temporal, a call of the same number may go to another agent, which must not adopt this job. */
export const fallbackKey = ({ fallback }: { fallback?: number }): string => (fallback ? `.fallback-${fallback}` : '');

/** Redacts and shortens every text in the value, and shortens every list. */
function bounded<T>(value: T, redact: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (key, part: unknown) => {
    if (typeof part === 'string')
      return ['kind', 'status', 'verdict', 'severity', 'basis'].includes(key) ? part : head(redact(part), MAX_TEXT);
    if (!Array.isArray(part) || part.length <= MAX_ITEMS || key === 'answers') return part;
    // Blocking findings are never the ones that are dropped.
    const isMinor = (item: unknown): number => Number((item as { severity?: string }).severity === 'minor');
    return (part as unknown[]).toSorted((a, b) => isMinor(a) - isMinor(b)).slice(0, MAX_ITEMS);
  }) as T;
}

/** Saving an agent's work can find a credential whose bare value its report repeats. */
export const withoutCredentials = <T>({ redact }: RunContext, ending: T, cwd: string, changedFiles?: string[]): T =>
  bounded(ending, sparingPaths(redact, isPathIn(cwd, changedFiles)));

export async function callAgentInRole<R extends Role>(
  operation: Operation,
  request: AgentRequest<R>,
): Promise<Called & { ending: CallEnding<ReportOf<R>> }> {
  const { role, review, node, title, tier } = request;
  const { env, site } = await jobPlaceIn(operation, request.cwd);
  const spec = withDefaults(request.agent, await loadConfig(operation.env));
  const agent = withProgramFound(spec, { cwd: operation.run.refs.root, env: operation.env }, { cwd: request.cwd, env });
  const dir = operation.jobDir(operation.key);
  // Where `callAgent` starts over if the conversation can't be resumed. That job must be stopped with this one.
  operation.jobDir(`${operation.key}-fresh`);
  setTimeout(warmRules, WARM_RULES_AFTER_MS).unref();
  const label = {
    node,
    kind: role,
    title: request.fallback ? `${title}, by fallback ${request.fallback}` : title,
    agent: agent.use,
    owner: operation.owner,
  };
  const { result } = await withJobLock(operation, { dir, label }, () =>
    callAgent(
      {
        ...request,
        dir,
        agent,
        site,
        checkout: operation.run.refs.root,
        supervisors: operation.supervisors,
        label,
        env: {
          ...env,
          EXECGRAPH_NODE: request.member ?? node ?? 'run',
          ...(review && { EXECGRAPH_REVIEW: review }),
        },
        timeoutMs: request.timeout ?? DEFAULT_TIMEOUT_MS,
      },
      operation.signal,
    ),
  );
  const { ending, conversation, wasRefused, usage, startedAt, endedAt } = result;
  return {
    ending: withoutCredentials(operation, ending, request.cwd, request.changedFiles),
    conversation,
    ...(wasRefused && { wasRefused }),
    call: { role, review, agent: agent.use, tier, ending: ending.kind, startedAt, endedAt, ...usage },
  };
}

/** The parts of a citation that count as evidence. A file that the commit deleted is looked up in the base, and the plan in the run's copy. */
export async function verifyCitation(
  { run, plan }: RunContext,
  citation: Citation,
  { base, commit, cwd }: { base: string; commit: string; cwd: string },
): Promise<Citation | undefined> {
  if (citation.file === undefined) return evidenceOf(citation);
  const cited = posix.resolve(cwd, citation.file);
  const file = posix.relative(cwd, cited);
  const lines = (await lineCount(run.refs, commit, file)) ?? (await lineCount(run.refs, base, file));
  const document = plan.documents?.find(
    ({ path, copy }) => cited === posix.join(planCopyDir(run), copy) || (!lines && file === path),
  );
  if (document) return evidenceOf({ ...citation, file: document.path }, document.text.trimEnd().split('\n').length);
  return evidenceOf({ ...citation, file }, lines);
}
