import { join } from 'node:path';
import { isAncestor } from '../git/commits';
import { readBlob, writeBlob } from '../git/contents';
import { isRefusal } from '../git/git';
import { branchOf, deleteRefs, listRefs, refOf, updateRefs } from '../git/refs';
import { mayChangeBranch, readTip, swapTip } from '../git/tip';
import { readDocumentFile, writeDocumentFile } from '../os/documents';
import type { Mutex } from '../os/mutex';
import type { Account } from '../policy/account';
import type { Status } from '../policy/status';
import { safeKey } from '../text/key';
import { localStatus, type Run, statusFile } from './runs';
import type { RunStore, TipMove, UnlandedWork } from './store';

export const accountName = (node: string): string => `accounts/${safeKey(node)}`;

/** Work and documents are under refs/execgraph/runs/<run>/. The status and the accounts are in the run's folder. */
export class LocalStore implements RunStore {
  readonly isShared: boolean = false;

  constructor(
    protected readonly run: Run,
    private readonly writing: Mutex,
  ) {}

  async create(base: string): Promise<boolean> {
    try {
      const updates = this.initialRefs().map((name) => `create ${name} ${base}`);
      await updateRefs(this.run.refs, updates);
      return true;
    } catch (error) {
      if (isRefusal(error) && (await this.isTaken())) return false;
      throw error;
    }
  }

  async delete(): Promise<void> {
    const { refs } = this.run;
    const names = [...(await listRefs(refs, [this.ref('')])).keys()];
    const withBranch = names.includes(this.ref('tip')) && (await mayChangeBranch(refs));
    await deleteRefs(refs, withBranch ? [branchOf(refs), ...names] : names);
  }

  writeDocument(name: string, text: string): Promise<void> {
    return this.writing.run(async () => this.setRef(this.ref(name), await writeBlob(this.run.refs, text)));
  }

  readDocument(name: string): Promise<string | undefined> {
    return readBlob(this.run.refs, this.ref(name));
  }

  writeStatus(status: Status, beforeWrite?: (old: Status | undefined) => Promise<void>): Promise<void> {
    return this.writing.run(async () => {
      const old = localStatus(this.run);
      if (old && old.updated_at > status.updated_at) return;
      await beforeWrite?.(old);
      // After a replan there are several, and a clone that has only the refs must know which is in force.
      if (old && old.plan !== status.plan) await this.setRef(this.ref('plan'), this.ref(`plans/${status.plan}`));
      await writeDocumentFile(statusFile(this.run), { status });
    });
  }

  writeAccount(node: string, account: Account): Promise<void> {
    return writeDocumentFile(this.accountFile(node), { account });
  }

  readAccount(node: string): Promise<Account | undefined> {
    return Promise.resolve(readDocumentFile<{ account: Account }>(this.accountFile(node))?.account);
  }

  // The reflog keeps the commits that these two replace.
  saveWork(node: string, commit: string, hostEpoch = 0): Promise<void> {
    return this.setRef(this.workRef(node, hostEpoch), commit, ['--create-reflog']);
  }

  saveCandidate(node: string, commit: string): Promise<void> {
    return this.setRef(this.candidateRef(node), commit, ['--create-reflog']);
  }

  dropWork(node: string, hostEpoch = 0): Promise<void> {
    return this.dropRefs([this.workRef(node, hostEpoch), this.candidateRef(node)]);
  }

  async listWork(): Promise<UnlandedWork[]> {
    return this.latestWork(await listRefs(this.run.refs, [this.ref('work/')]));
  }

  readTip(): Promise<string> {
    return readTip(this.run.refs);
  }

  async moveTip(from: string, to: string, landed?: { node: string; hostEpoch?: number }): Promise<TipMove> {
    const tip = await this.trySwapTip(from, to);
    if (!(await isAncestor(this.run.refs, to, tip))) return { kind: 'elsewhere', tip };
    if (landed) await this.dropWork(landed.node, landed.hostEpoch);
    return { kind: 'moved' };
  }

  // With no other host, there is nothing to share or to fetch.
  async publish(_inherited: { id: string; commit: string }[]): Promise<void> {}
  async fetchStatus(): Promise<void> {}
  async fetchCommits(_commits: string[]): Promise<void> {}
  async startHostEpoch(_node: string, _commit: string | null, _hostEpoch: number): Promise<void> {}

  /** Returns where the tip is afterwards. */
  protected async trySwapTip(from: string, to: string): Promise<string> {
    return (await swapTip(this.run.refs, from, to)) ? to : this.readTip();
  }

  protected setRef(ref: string, object: string, flags?: string[]): Promise<void> {
    return updateRefs(this.run.refs, [`update ${ref} ${object}`], flags);
  }

  protected dropRefs(names: string[]): Promise<void> {
    return deleteRefs(this.run.refs, names);
  }

  protected async isTaken(): Promise<boolean> {
    return (await listRefs(this.run.refs, this.initialRefs())).size > 0;
  }

  /** Each node's ref of the highest epoch. Of two entries for one ref, the later counts. */
  protected latestWork(workRefs: Iterable<[ref: string, commit: string]>): UnlandedWork[] {
    const latest = new Map<string, UnlandedWork & { epoch: number }>();
    for (const [ref, commit] of workRefs) {
      const [key = '', epoch = '0'] = ref.slice(this.ref('work/').length).split('@');
      if (Number(epoch) >= (latest.get(key)?.epoch ?? 0)) latest.set(key, { key, ref, commit, epoch: Number(epoch) });
    }
    return [...latest.values()].map(({ epoch, ...work }) => work);
  }

  protected ref(name: string): string {
    return refOf(this.run.refs, name);
  }

  protected workRef(node: string, hostEpoch: number): string {
    return this.ref(`work/${safeKey(node)}${hostEpoch > 0 ? `@${hostEpoch}` : ''}`);
  }

  private candidateRef(node: string): string {
    return this.ref(`candidates/${safeKey(node)}`);
  }

  private initialRefs(): string[] {
    return [this.ref('base'), this.ref('tip'), branchOf(this.run.refs), this.ref('followed')];
  }

  private accountFile(node: string): string {
    return join(this.run.dir, `${accountName(node)}.json`);
  }
}
