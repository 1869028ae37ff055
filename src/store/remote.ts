import { readFirstBlob, commitDocuments } from '../git/documents';
import { gitIn, type RunRefs } from '../git/git';
import { listRefs, updateRefs } from '../git/refs';
import {
  fetchCommits,
  fetchRefs,
  forcePush,
  listRemote,
  pushLargeFiles,
  type Remote,
  swapRemoteRef,
} from '../git/remote';
import { documentText, parseDocument } from '../os/documents';
import type { Account } from '../policy/account';
import { type Status, supersedes } from '../policy/status';
import { safeKey } from '../text/key';
import { accountName, LocalStore } from './local';
import { RECORDS, findRecords, recordsWith, readRecord } from './records-commit';
import { rememberRemote } from './repository';
import { localStatus, portableRecord, type Run } from './runs';
import type { HostClaim, StoreMemory, UnlandedWork } from './store';

/** The remote is the authority. What `LocalStore` keeps is this host's copy, which can be read while it is down. */
export class RemoteStore extends LocalStore {
  override readonly isShared = true;
  private readonly refs: RunRefs & Remote;

  constructor(run: Run, memory: StoreMemory, remote: string) {
    super(run, memory);
    this.refs = { ...run.refs, remote };
  }

  override async create(base: string): Promise<boolean> {
    if (await this.isTaken()) return false;
    await pushLargeFiles(this.refs, base);
    if (!(await swapRemoteRef(this.refs, this.ref('base'), '', base))) return false;
    await forcePush(this.refs, [`${base}:${this.ref('tip')}`]);
    return super.create(base);
  }

  override async publish(inherited: { id: string; commit: string }[]): Promise<void> {
    rememberRemote(this.run.repo, this.refs.remote);
    await this.writeDocument('record', documentText(portableRecord(this.run.record)));
    await super.publish(inherited);
  }

  override async delete(): Promise<void> {
    await this.deleteOnRemote([...(await listRemote(this.refs, this.ref('*'))).keys()]);
    await super.delete();
  }

  override writeDocument(name: string, text: string): Promise<void> {
    return this.writeIfNewer(name, text, () => true);
  }

  override async readDocument(name: string): Promise<string | undefined> {
    return (await super.readDocument(name)) ?? this.fetchDocument(name);
  }

  async fetchDocument(name: string): Promise<string | undefined> {
    return (await this.fetchRecord(name))?.toString();
  }

  /** For a document that several hosts write. It is replaced only while `isOlder`, so a late host undoes nothing. */
  writeIfNewer(name: string, content: string | Buffer, isOlder: (stored: string) => boolean): Promise<void> {
    const ref = this.ref(RECORDS);
    return this.memory.committing.run(async () => {
      // The remote's ref is usually still where this host last saw it, which saves a fetch.
      for (let old = await findRecords(this.refs); ;) {
        const stored = old && (await readFirstBlob(this.refs, [`${old.commit}:${name}`]));
        if (stored && (stored.equals(Buffer.from(content)) || !isOlder(stored.toString()))) return;
        const commit = await recordsWith(this.refs, old, { [name]: content });
        // Pushed first, so that this host never has a document that the others can't get.
        if (await swapRemoteRef(this.refs, ref, old?.commit ?? '', commit))
          return updateRefs(this.refs, [`update ${ref} ${commit}`]);
        old = (await fetchRefs(this.refs, [RECORDS])) ? await findRecords(this.refs) : undefined;
      }
    });
  }

  override writePayload(hash: string, bytes: Buffer): Promise<void> {
    return this.writeIfNewer(`payloads/${hash}`, bytes, () => false);
  }

  override async readPayload(hash: string): Promise<Buffer | undefined> {
    return (await readRecord(this.refs, `payloads/${hash}`)) ?? this.fetchRecord(`payloads/${hash}`);
  }

  /** Each record is pushed as it is written. */
  override async commitRecords(): Promise<void> {}

  override async claimNode(node: string, claim: HostClaim): Promise<HostClaim> {
    const isOlder = (stored: string): boolean => parseClaim(node, stored).hostEpoch < claim.hostEpoch;
    await this.writeIfNewer(claimName(node), documentText(claim), isOlder);
    return parseClaim(node, (await this.readDocument(claimName(node))) ?? '');
  }

  override async readClaim(node: string): Promise<HostClaim | undefined> {
    const text = await this.fetchDocument(claimName(node));
    return text === undefined ? undefined : parseClaim(node, text);
  }

  override async writeStatus(status: Status, beforeWrite?: (old: Status | undefined) => Promise<void>): Promise<void> {
    const isOlder = (stored: string): boolean => supersedes(status, this.parseStatus(stored));
    let pushing: Promise<void> | undefined;
    await super.writeStatus(status, async (old) => {
      await beforeWrite?.(old);
      // The remote has it first: once `watch` has seen a gate or the end here, this host may be switched off.
      pushing = this.writeIfNewer('status', documentText({ status }), isOlder);
      await pushing.catch(() => undefined);
    });
    await pushing;
  }

  override async fetchStatus(): Promise<void> {
    const text = await this.fetchDocument('status');
    const status = text === undefined ? undefined : this.parseStatus(text);
    const here = localStatus(this.run);
    if (status && (!here || supersedes(status, here))) await super.writeStatus(status);
  }

  override async writeAccount(node: string, account: Account, at = 0): Promise<void> {
    await super.writeAccount(node, account);
    const isOlder = (stored: string): boolean => parseAccount(node, stored).at < at;
    await this.writeIfNewer(accountName(node), documentText({ account, at }), isOlder);
  }

  override async readAccount(node: string, { fresh } = { fresh: true }): Promise<Account | undefined> {
    const name = accountName(node);
    const text = await (fresh ? this.fetchDocument(name) : super.readDocument(name)).catch(() => undefined);
    return text ? parseAccount(node, text).account : super.readAccount(node);
  }

  override fetchCommits(commits: string[]): Promise<void> {
    return fetchCommits(this.refs, commits);
  }

  override async startHostEpoch(node: string, commit: string | null, hostEpoch: number): Promise<void> {
    await swapRemoteRef(this.refs, this.workRef(node, hostEpoch), '', commit ?? (await this.noWork()));
  }

  override async listWork({ fresh } = { fresh: false }): Promise<UnlandedWork[]> {
    if (!fresh) return super.listWork();
    const there = await listRemote(this.refs, this.ref('work/*'));
    // The released format marked this with the empty blob.
    const noWork = [await this.noWork(), await gitIn(this.refs, ['hash-object', '--stdin'])];
    // Only one host writes each ref, so a ref here is never behind the remote's.
    const latest = this.latestWork([...there, ...(await listRefs(this.refs, [this.ref('work/')]))]);
    const work = latest.filter(({ commit }) => !noWork.includes(commit));
    await this.fetchCommits(work.map(({ commit }) => commit));
    return work;
  }

  override async readTip(): Promise<string> {
    await fetchRefs(this.refs, ['tip']);
    return super.readTip();
  }

  protected override async trySwapTip(from: string, to: string): Promise<string> {
    await swapRemoteRef(this.refs, this.ref('tip'), from, to);
    return this.readTip();
  }

  protected override async setRef(ref: string, commit: string, options?: { held?: boolean }): Promise<void> {
    await super.setRef(ref, commit, options);
    await pushLargeFiles(this.refs, commit);
    await forcePush(this.refs, [`${commit}:${ref}`]);
  }

  protected override async dropRefs(names: string[]): Promise<void> {
    await this.deleteOnRemote(names);
    await super.dropRefs(names);
  }

  private deleteOnRemote(names: string[]): Promise<void> {
    const refspecs = names.map((name) => `:${name}`);
    return forcePush(this.refs, refspecs);
  }

  /** What a work ref points to if its epoch began with no saved commit. It is the same commit on every host. */
  private noWork(): Promise<string> {
    return commitDocuments(this.refs, 'No work', {});
  }

  /** Only a run that the released format started has refs of single records. */
  private async fetchRecord(name: string): Promise<Buffer | undefined> {
    await fetchRefs(this.refs, [RECORDS]);
    const found = await readFirstBlob(this.refs, [`${this.ref(RECORDS)}:${name}`]);
    if (!found) await fetchRefs(this.refs, [name]);
    return found ?? readRecord(this.refs, name);
  }
}

const claimName = (node: string): string => `hosts/${safeKey(node)}`;
const parseClaim = (node: string, text: string): HostClaim => parseDocument(text, `The host of ${node}`);

const parseAccount = (node: string, text: string): { account: Account; at: number } =>
  parseDocument(text, `The account of ${node}`);
