import { existsSync, statSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { isAncestor } from '../git/commits';
import { commitDocuments } from '../git/documents';
import { isRefusal, withGitSignal } from '../git/git';
import { branchOf, deleteRefs, listRefs, refOf, updateRefs } from '../git/refs';
import { mayChangeBranch, readTip, swapTip } from '../git/tip';
import { landedBetween } from '../git/trailers';
import { namesIn } from '../jobs/folder';
import { documentText, parseDocument, readDocumentFile, writeDocumentFile } from '../os/documents';
import { ifPresent } from '../os/files';
import type { Account } from '../policy/account';
import { closingStatus } from '../policy/run/closing';
import { hasEnded, isMilestone, type Status, supersedes } from '../policy/status';
import { safeKey } from '../text/key';
import { readRecord, writeRecords } from './records-commit';
import { localStatus, payloadsDir, portableRecord, type Run, statusFile } from './runs';
import type { HostClaim, RunStore, StoreMemory, TipMove, UnlandedWork } from './store';

export const accountName = (node: string): string => `accounts/${safeKey(node)}`;

/** How long a change of the status that nobody waits for may be missing from git. */
const COMMIT_DELAY_MS = 5000;

/**
 * Work is under refs/execgraph/runs/<run>/. The status and the accounts are read from the run's folder, which is quick,
 * and are also committed with its other records, so that the run outlives that folder.
 */
export class LocalStore implements RunStore {
  readonly isShared: boolean = false;

  constructor(
    protected readonly run: Run,
    protected readonly memory: StoreMemory,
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

  async publish(inherited: { id: string; commit: string }[]): Promise<void> {
    for (const { id, commit } of inherited) await this.saveWork(id, commit);
  }

  async delete(): Promise<void> {
    const { refs } = this.run;
    const names = [...(await listRefs(refs, [this.ref('')])).keys()];
    const withBranch = names.includes(this.ref('tip')) && (await mayChangeBranch(refs));
    await deleteRefs(refs, withBranch ? [branchOf(refs), ...names] : names);
  }

  writeDocument(name: string, text: string): Promise<void> {
    return this.memory.committing.run(() => writeRecords(this.run.refs, { [name]: text }));
  }

  async readDocument(name: string): Promise<string | undefined> {
    return (await readRecord(this.run.refs, name))?.toString();
  }

  async writePayload(hash: string, bytes: Buffer): Promise<void> {
    const file = join(payloadsDir(this.run), hash);
    if (existsSync(file)) return;
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFileAtomic(file, bytes, { mode: 0o600 });
  }

  readPayload(hash: string): Promise<Buffer | undefined> {
    return ifPresent(readFile(join(payloadsDir(this.run), hash)));
  }

  writeStatus(status: Status, beforeWrite?: (old: Status | undefined) => Promise<void>): Promise<void> {
    return this.memory.writing.run(async () => {
      const old = localStatus(this.run);
      if (old && supersedes(old, status)) return;
      await beforeWrite?.(old);
      // Whoever sees a gate or the end in the file may fetch the refs next.
      const isCommitted = isMilestone(old, status) && (await this.tryCommitRecords(status));
      await writeDocumentFile(statusFile(this.run), { status });
      if (!isCommitted) this.commitRecordsIn(COMMIT_DELAY_MS);
    });
  }

  /** A recovered run's refs may be fetched again, and the status among them may be older than its commits. */
  async fetchStatus(): Promise<void> {
    if (!this.run.record.recovered) return;
    const [text, here] = [await this.readDocument('status'), localStatus(this.run)];
    const recorded = text === undefined ? undefined : this.parseStatus(text);
    let status = recorded && recorded.updated_at > (here?.updated_at ?? '') ? recorded : here;
    const tip = status && !hasEnded(status) ? await this.readTip() : undefined;
    if (status && tip !== undefined && (status !== here || tip !== status.tip)) {
      const landed = await landedBetween(this.run.refs, status.tip, tip);
      status = closingStatus(status, { tip, landed, work: await this.listWork() });
    }
    if (status !== here) await writeDocumentFile(statusFile(this.run), { status });
  }

  async writeAccount(node: string, account: Account): Promise<void> {
    await writeDocumentFile(this.accountFile(node), { account });
    this.commitRecordsIn(0);
  }

  async readAccount(node: string): Promise<Account | undefined> {
    const here = readDocumentFile<{ account: Account }>(this.accountFile(node));
    const text = !here && this.run.record.recovered ? await this.readDocument(accountName(node)) : undefined;
    return (text ? parseDocument<{ account: Account }>(text, `The account of ${node}`) : here)?.account;
  }

  commitRecords(latest?: Status): Promise<void> {
    const { run, memory } = this;
    return memory.committing.run(async () => {
      const status = [memory.committed.status, localStatus(run), latest]
        .filter((one) => one !== undefined)
        .reduce<Status | undefined>((a, b) => (a && supersedes(a, b) ? a : b), undefined);
      if (!status) return;
      const folder = dirname(this.accountFile('run'));
      const accounts = namesIn(folder)
        .filter((name) => name.endsWith('.json'))
        .map((name) => ({ name, version: statSync(join(folder, name)).ctimeMs }))
        .filter(({ name, version }) => memory.committed.accounts.get(name) !== version);
      const documents: Record<string, string | Buffer> = {
        record: documentText(portableRecord(run.record)),
        status: documentText({ status }),
      };
      for (const { name } of accounts)
        documents[`accounts/${name.slice(0, -'.json'.length)}`] = await readFile(join(folder, name));
      await writeRecords(run.refs, documents);
      memory.committed.status = status;
      for (const { name, version } of accounts) memory.committed.accounts.set(name, version);
    });
  }

  saveWork(node: string, commit: string, hostEpoch = 0): Promise<void> {
    return this.setRef(this.workRef(node, hostEpoch), commit, { held: true });
  }

  saveCandidate(node: string, commit: string): Promise<void> {
    return this.setRef(this.candidateRef(node), commit, { held: true });
  }

  async saveSideWork(node: string, commit: string, { isPrivate = false } = {}): Promise<void> {
    const ref = this.ref(`side-work/${safeKey(node)}/${commit.slice(0, 12)}`);
    // In a shared run `setRef` pushes, and what the user keeps out of git must not reach the remote.
    await (isPrivate ? updateRefs(this.run.refs, [`update ${ref} ${commit}`]) : this.setRef(ref, commit));
  }

  async listSideWork(): Promise<string[]> {
    return [...(await listRefs(this.run.refs, [this.ref('side-work/')])).keys()];
  }

  async holdCommits(commits: string[]): Promise<void> {
    if (commits.length === 0) return;
    const message = `Commits that the run ${this.run.id} needs`;
    const holder = await commitDocuments(this.run.refs, message, {}, { parents: commits });
    await updateRefs(this.run.refs, [`update ${this.ref(`held/${holder}`)} ${holder}`]);
  }

  async releaseCommits(): Promise<void> {
    await deleteRefs(this.run.refs, [...(await listRefs(this.run.refs, [this.ref('held/')])).keys()]);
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
  async fetchCommits(_commits: string[]): Promise<void> {}
  async startHostEpoch(_node: string, _commit: string | null, _hostEpoch: number): Promise<void> {}
  readClaim(_node: string): Promise<HostClaim | undefined> {
    return Promise.resolve(undefined);
  }
  claimNode(_node: string, claim: HostClaim): Promise<HostClaim> {
    return Promise.resolve(claim);
  }

  /** Returns where the tip is afterwards. */
  protected async trySwapTip(from: string, to: string): Promise<string> {
    return (await swapTip(this.run.refs, from, to)) ? to : this.readTip();
  }

  /** With `held`, the commit also gets a ref of its own. A review, a gate or a reset may name it after it has been replaced. */
  protected setRef(ref: string, commit: string, { held = false } = {}): Promise<void> {
    const updates = [ref, ...(held ? [this.ref(`held/${commit}`)] : [])].map((name) => `update ${name} ${commit}`);
    // The reflog lets a person find the earlier attempts.
    return updateRefs(this.run.refs, updates, ['--create-reflog']);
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

  protected parseStatus(text: string): Status {
    return parseDocument<{ status: Status }>(text, `The status of the run ${this.run.id}`).status;
  }

  /** The files are still written if git fails, and the next commit has all that this one lacked. */
  private tryCommitRecords(status?: Status): Promise<boolean> {
    return withGitSignal(undefined, () => this.commitRecords(status)).then(
      () => true,
      () => false,
    );
  }

  /** Only a worker lives long enough for this. A command's changes are committed with the status that follows them. */
  private commitRecordsIn(delayMs: number): void {
    const { memory } = this;
    if (!memory.commitsLater || (memory.timer && delayMs > 0)) return;
    clearTimeout(memory.timer);
    memory.timer = setTimeout(() => {
      memory.timer = undefined;
      void this.tryCommitRecords();
    }, delayMs);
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
