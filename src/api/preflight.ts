// What is checked before any agent starts, so that a run that can't work fails now and not in the night.
import { mkdir, statfs } from 'node:fs/promises';
import { checkAgent } from '../agents/preflight';
import { capabilities, type Place } from '../agents/registry';
import { failed } from '../errors';
import { diagnoseGit } from '../git/checkout';
import { git } from '../git/git';
import { SIGNING } from '../git/signing';
import { type AgentSpec, chainOf, type Graph } from '../graph/model';
import { jobEnvironment } from '../jobs/environment';
import { stateDir } from '../os/paths';
import type { Tell } from '../os/tell';
import { identityOf } from '../policy/agents';
import type { Diagnosis } from '../policy/diagnosis';
import { sandboxText } from '../policy/sandbox/settings';
import { loadConfig, withDefaults } from '../store/config';
import type { Repository } from '../store/repository';
import { withPreview } from '../workspaces/preview';
import { type JobPlace, placeIn, type RunSandbox } from '../workspaces/sandbox';
import { diagnoseAgentFiles, diagnoseWorkspaces } from './diagnose-workspaces';
import { diagnoseNotify } from './notify';
import type { PlanDraft } from './plans';
import { diagnoseOpenings, requireSandbox, sandboxFor } from './sandbox';

export interface UsedAgent {
  spec: AgentSpec;
  access: 'write' | 'read';
}

const GIB = 1024 ** 3;
const UNCONFINED = `No sandbox: unattended agents have a shell as you.${process.platform === 'linux' ? ' --sandbox confines them.' : ''}`;

/** Each agent that the plan may call, once. */
export function agentsUsedBy({ graph, agents }: PlanDraft): UsedAgent[] {
  const left = graph.nodes.filter(({ state }) => state === 'planned');
  const implementers = left.map(({ agent, access }): UsedAgent => ({ spec: agent ?? agents.implementer, access }));
  const all =
    graph.policy.reviews.length > 0
      ? [...implementers, { spec: agents.reviewer, access: 'read' as const }]
      : implementers;
  // Checking an agent for writing covers reading too, so its entry for writing comes last and wins.
  const readersFirst = all
    .flatMap(({ spec, access }) => chainOf(spec).map((one) => ({ spec: one, access })))
    .toSorted((a, b) => a.access.localeCompare(b.access));
  return [...new Map(readersFirst.map((used) => [identityOf(used.spec), used])).values()];
}

/** Where calls will run. With no repository, or no commit in it, agents are asked in the current folder. */
export interface CallSite {
  repo?: Repository;
  /** Default: HEAD. */
  base?: string;
  workspace?: Graph['workspace'];
  confined?: RunSandbox;
}

/** Asks each agent with the files and the variables that a call will have. */
export async function diagnoseAgents(
  used: UsedAgent[],
  { repo, base, workspace, confined }: CallSite,
): Promise<Diagnosis[]> {
  const config = await loadConfig();
  const shell = { cwd: repo?.root ?? process.cwd(), env: jobEnvironment(process.env) };
  const check = async (place: Place & JobPlace): Promise<Diagnosis[]> =>
    (
      await Promise.all(
        used.map(({ spec, access }) => checkAgent(withDefaults(spec, config), { ...place, access }, shell)),
      )
    ).flat();
  const commit =
    base ?? (repo && (await git(repo.root, ['rev-parse', '--verify', '--quiet', 'HEAD'], { okCodes: [1] })));
  // A graph's agent must not run unconfined. With no commit, nothing can run anyway.
  if (!repo || !commit) return confined ? [] : check(shell);
  return withPreview({ copy: [], setup: [], ...workspace, refs: repo, base: commit }, async (cwd) => {
    const place = placeIn(cwd, { shell: shell.env, checkout: repo, configured: workspace?.env, confined });
    return (await check({ cwd, ...place })).map((one) => ({ ...one, detail: one.detail.replaceAll(cwd, repo.root) }));
  });
}

export async function diagnoseDisk(): Promise<Diagnosis> {
  await mkdir(stateDir(), { recursive: true, mode: 0o700 });
  const { bavail, bsize } = await statfs(stateDir());
  const free = (bavail * bsize) / GIB;
  const found = { subject: 'disk', detail: `${free.toFixed(1)} GiB free for ${stateDir()}` };
  if (free >= 1) return { ...found, level: 'ok' };
  const fix =
    'Free some space (`execgraph clean` removes old logs), or set EXECGRAPH_HOME to a folder on another disk.';
  return { ...found, level: free < 0.05 ? 'failure' : 'warning', fix };
}

function diagnoseBudget(draft: PlanDraft): Diagnosis[] {
  const { usd, tokens } = { ...draft.graph.policy.budget, ...draft.options.budget };
  return [...new Set(agentsUsedBy(draft).map(({ spec }) => spec.use))].flatMap((agent): Diagnosis[] => {
    const { reportsUsd, reportsTokens } = capabilities(agent);
    const unreported = [
      usd !== undefined && !reportsUsd && 'dollar',
      tokens !== undefined && !reportsTokens && 'token',
    ];
    return unreported.filter(Boolean).map((unit) => ({
      subject: 'budget',
      level: 'warning',
      detail: `The ${agent} agent may report no ${unit === 'dollar' ? 'cost' : 'tokens'}, and the ${unit} cap counts only what is reported.`,
      fix: reportsTokens && tokens === undefined ? 'Cap its tokens too: add --budget 20M-tokens.' : undefined,
    }));
  });
}

/** Only whole-tree checks run again at the end, in a new workspace. */
function diagnoseProof({ graph }: PlanDraft): Diagnosis[] {
  const reusesSetup = graph.workspace.setup[0]?.inputs.includes('**') === false;
  if (!reusesSetup || graph.checks.length > 0 || graph.nodes.every(({ checks }) => checks.length === 0)) return [];
  return [
    {
      subject: 'checks',
      level: 'warning',
      detail: 'The graph has no whole-tree check, so nothing is checked again with a fresh setup at the end.',
      fix: 'Add `verification.required_checks` at its top, or run `execgraph verify --all` afterwards.',
    },
  ];
}

export async function diagnosePlan(
  draft: PlanDraft,
  repo: Repository,
  { base, confined }: Pick<CallSite, 'base' | 'confined'>,
): Promise<Diagnosis[]> {
  const { root } = repo;
  const found = await Promise.all([
    diagnoseGit(root),
    diagnoseAgents(agentsUsedBy(draft), { repo, base, workspace: draft.graph.workspace, confined }),
    diagnoseDisk(),
    diagnoseWorkspaces(repo, draft.graph.workspace),
    diagnoseAgentFiles(repo, draft.graph),
    diagnoseNotify(draft.graph.notify, root),
    confined ? diagnoseOpenings(confined.sandbox) : [],
  ]);
  return [...found.flat(), ...diagnoseBudget(draft), ...diagnoseProof(draft)];
}

export const diagnosisText = ({ subject, detail, fix }: Diagnosis): string =>
  `${subject}: ${detail}${fix ? `\n  Fix: ${fix}` : ''}`;

/** Throws if anything failed. Otherwise reports warnings, and who is billed. */
export async function preflight(draft: PlanDraft, repo: Repository, tell: Tell, base?: string): Promise<void> {
  const confined = await sandboxFor(draft.graph.sandbox, draft.options.sandbox);
  await requireSandbox(confined, repo);
  // A key can be unlocked while the first agent works, and a gate waits if it is not.
  const found = (await diagnosePlan(draft, repo, { base, confined })).map((one): Diagnosis =>
    one.subject === SIGNING && one.level === 'failure' ? { ...one, level: 'warning' } : one,
  );
  const failures = found.filter(({ level }) => level === 'failure');
  if (failures.length > 0) throw failed(['The run cannot start.', ...failures.map(diagnosisText)].join('\n'));
  for (const one of found) {
    if (one.level === 'warning') tell(`Warning: ${diagnosisText(one)}`);
    else if (one.subject.endsWith(' login')) tell(diagnosisText(one));
  }
  if (confined) tell(sandboxText(confined.sandbox, draft.graph));
  else if (draft.options.unattended) tell(UNCONFINED);
}
