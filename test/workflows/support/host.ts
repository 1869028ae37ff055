// Everything that the activities of one run do, in memory: they follow a script, and record what they were asked.
import { EventEmitter, once } from 'node:events';
import type { Activities, Snapshot } from '../../../activities';
import { unitsOf } from '../../../src/graph/units';
import { hashOf } from '../../../src/os/hash';
import type { Account, CallRecord } from '../../../src/policy/account';
import { suitesOf } from '../../../src/policy/checks';
import type { CallEnding } from '../../../src/policy/endings';
import { outlineOf } from '../../../src/policy/outline-of';
import type { Plan } from '../../../src/policy/plan';
import { type Citation, type ReportOf, REPORTS, type Role } from '../../../src/policy/reports';
import type { Status } from '../../../src/policy/status';
import { evidenceOf, markFinding, withId } from '../../../src/policy/work/findings';
import { judgeScope } from '../../../src/policy/work/scope';
import type { CheckResult, Saved } from '../../../src/policy/work/work';
import { FakeRepository } from './repository';
import type { Script, Step } from './script';

type Input<Name extends keyof Activities> = Parameters<Activities[Name]>[0];
type OnNode = { plan: string; node: string };
type AgentInput = Input<'implement' | 'review' | 'arbitrate'>;

const USUAL_REPORTS = { implement: { status: 'DONE' }, review: { verdict: 'APPROVED' }, arbitrate: {} };

export class FakeHost {
  readonly repo = new FakeRepository();
  readonly plans = new Map<string, Plan>();
  /** The newest status that was saved. */
  status?: Status;
  readonly accounts = new Map<string, Account>();
  /** Each call to an agent: its name in the script, and the activity's input. */
  readonly calls: ({ name: string } & Record<string, any>)[] = [];
  /** Each run of a check, with the paths that its tree held. */
  readonly checked: { name: string; node: string | null; files: string[]; ended: boolean }[] = [];
  /** The nodes whose jobs it was told to stop. */
  readonly stopped: string[] = [];
  private readonly latches = new Set<string>();
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(private readonly script: Script) {}

  /** Looks again after each thing that an activity does. */
  async until<T>(look: () => T): Promise<NonNullable<T>> {
    for (;;) {
      const found = look();
      if (found) return found;
      await once(this.changes, 'change');
    }
  }

  open(latch: string): void {
    this.latches.add(latch);
    this.changes.emit('change');
  }

  async pass({ open, waitFor }: Pick<Step, 'open' | 'waitFor'>): Promise<void> {
    if (open) this.latches.add(open);
    this.changes.emit('change');
    if (waitFor) await this.until(() => this.latches.has(waitFor));
  }

  readonly activities: Activities = {
    readOutline: async ({ plan }) => outlineOf(this.plans.get(plan), plan, hashOf),
    addNodes: () => Promise.reject(new Error('No plan is stored here.')),
    findTip: async () => ({ tip: this.repo.tip, landed: [] }),
    claimHost: () => Promise.reject(new Error('No run is shared here.')),
    findHost: () => Promise.reject(new Error('No run is shared here.')),
    implement: (input) => this.implement(input),
    interrupt: () => Promise.reject(new Error('No job runs here.')),
    reloadWork: async ({ saved, ...on }) => (saved ? this.describe(on, saved.base, saved.commit) : undefined),
    runChecks: (input) => this.runChecks(input),
    review: (input) => this.review(input),
    arbitrate: (input) => this.arbitrate(input),
    buildCandidate: async ({ base, commit, parent }) => {
      const candidate = this.repo.commit(parent, this.repo.changes(base, commit));
      return { kind: 'built', commit: candidate, tree: this.repo.tree(candidate) };
    },
    land: async ({ node, from, to, account }) => {
      this.accounts.set(node, account);
      this.repo.land(node, from, to);
      return undefined;
    },
    stopAndSave: async ({ node }) => void this.stopped.push(node),
    stopAndRelease: async ({ node }) => void this.stopped.push(node),
    saveSnapshot: async (snapshot) => this.save(snapshot),
    closeRun: async (snapshot) => this.save(snapshot),
  };

  private save({ status, accounts }: Snapshot): void {
    for (const [node, account] of accounts) this.accounts.set(node, account);
    if (!this.status || this.status.updated_at <= status.updated_at) this.status = status;
    this.changes.emit('change');
  }

  private async ask<R extends Role>(role: R, name: string, input: AgentInput) {
    const steps = this.script.agents?.[name] ?? [{}];
    const step = steps[this.calls.filter((call) => call.name === name).length] ?? steps.at(-1);
    const startedAt = Date.now();
    this.calls.push({ name, ...input });
    await this.pass(step);
    const endedAt = Date.now();
    const { resetsIn, ...failure } = step.fails ?? {};
    const ending = (
      step.fails
        ? { detail: '', ...failure, resetsAt: resetsIn && endedAt + resetsIn }
        : { kind: 'finished', report: REPORTS[role].parse(step.report ?? USUAL_REPORTS[role]) }
    ) as CallEnding<ReportOf<R>>;
    const usage = { usd: null, tokens: null, ...step.usage };
    const call: CallRecord = {
      role,
      agent: 'command',
      tier: input.tier,
      ending: ending.kind,
      startedAt,
      endedAt,
      ...usage,
    };
    return { step, ending, call };
  }

  private async implement(input: Input<'implement'>): ReturnType<Activities['implement']> {
    const { node, tip, saved } = input;
    const { step, ending, call } = await this.ask('implement', node, input);
    const earlier = saved ? this.repo.changes(saved.base, saved.commit) : {};
    const commit = this.repo.commit(tip, { ...earlier, ...(step.write ?? { [`${node}.txt`]: node }) });
    const result = {
      call,
      saved: this.describe(input, tip, commit),
      changedFiles: commit !== this.repo.commit(tip, earlier),
    };
    if (ending.kind !== 'finished') return { ...result, ending };
    const disputes = ending.report.disputes.map((one) => ({ ...one, evidence: this.evidence(one, commit) }));
    return { ...result, ending: { ...ending, report: { ...ending.report, answers: [], disputes } } };
  }

  private async review(input: Input<'review'>): ReturnType<Activities['review']> {
    const { name } = input.reviewer;
    const { ending, call } = await this.ask('review', `${input.node ?? 'run'}:${name}`, input);
    const result = { call: { ...call, review: name }, wrote: false };
    if (ending.kind !== 'finished') return { ...result, ending };
    const findings = ending.report.findings.map((one) =>
      withId(markFinding(one, name, this.evidence(one, input.commit)), hashOf),
    );
    return { ...result, ending: { ...ending, report: { verdict: ending.report.verdict, findings } } };
  }

  private async arbitrate(input: Input<'arbitrate'>): ReturnType<Activities['arbitrate']> {
    const { ending, call } = await this.ask('arbitrate', `${input.node}:arbitrate`, input);
    if (ending.kind !== 'finished') return { call, ending };
    const report = { ...ending.report, evidence: this.evidence(ending.report, input.commit) };
    return { call, ending: { ...ending, report } };
  }

  private async runChecks({ plan, node, commit, wholeTree }: Input<'runChecks'>): Promise<CheckResult> {
    const members = node === null ? [] : this.unit({ plan, node }).members;
    const suites = suitesOf(members, wholeTree ? this.plans.get(plan).graph.checks : []);
    const files = this.repo.files(commit);
    const result: CheckResult = { tree: this.repo.tree(commit), wholeTree, passed: [], failures: [], flakes: [] };
    for (const { name, of } of suites.flatMap(({ stages }) => stages.flat())) {
      const { passes = true, ...latches } = this.script.checks?.[name]?.(files, node) ?? {};
      const record = { name, node, files: Object.keys(files), ended: false };
      this.checked.push(record);
      await this.pass(latches);
      record.ended = true;
      if (passes) result.passed.push(name);
      else result.failures.push({ name, of, how: 'exited with 1', output: '' });
    }
    this.changes.emit('change');
    return result;
  }

  private unit({ plan, node }: OnNode) {
    return unitsOf(this.plans.get(plan).graph).find(({ id }) => id === node);
  }

  private evidence(citation: Citation, commit: string): Citation | undefined {
    return evidenceOf(citation, this.repo.files(commit)[citation.file]?.split('\n').length);
  }

  private describe(on: OnNode, base: string, commit: string): Saved {
    const { members, footprint } = this.unit(on);
    const files = Object.keys(this.repo.changes(base, commit));
    const { stray, forbidden } = judgeScope(files, footprint.writes, this.plans.get(on.plan).graph.project);
    const manual = members.flatMap(({ manualChecks }) => manualChecks).filter(({ when }) => when === 'landing');
    return {
      ...{ base, commit, tree: this.repo.tree(commit), files, stray, strayCount: stray.length, forbidden },
      ...{ conflicts: [], dirtySubmodules: [], testChanges: [], workspace: null },
      manual: manual.map((check) => check.manual),
    };
  }
}
