import { readBlob, writeBlob } from '../git/contents';
import type { RunRefs } from '../git/git';
import { listRefs } from '../git/refs';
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
import type { Mutex } from '../os/mutex';
import type { Account } from '../policy/account';
import type { Status } from '../policy/status';
import { accountName, LocalStore } from './local';
import { rememberRemote } from './repository';
import { localStatus, type Run } from './runs';
import type { UnlandedWork } from './store';

/** The remote is the authority. What `LocalStore` keeps is this host's copy, which can be read while it is down. */
export class RemoteStore extends LocalStore {
  override readonly isShared = true;
  private readonly refs: RunRefs & Remote;

  constructor(run: Run, writing: Mutex, remote: string) {
    super(run, writing);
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
    // These two differ from host to host.
    const { remote, checkout, ...record } = this.run.record;
    rememberRemote(this.run.repo, this.refs.remote);
    await this.writeDocument('record', documentText(record));
    for (const { id, commit } of inherited) await this.saveWork(id, commit);
  }

  override async delete(): Promise<void> {
    await this.deleteOnRemote([...(await listRemote(this.refs, this.ref('*'))).keys()]);
    await super.delete();
  }

  override async writeDocument(name: string, text: string): Promise<void> {
    const blob = await writeBlob(this.refs, text);
    // Pushed first, so that this host never has a document that the others can't get.
    await forcePush(this.refs, [`${blob}:${this.ref(name)}`]);
    await super.setRef(this.ref(name), blob);
  }

  override async readDocument(name: string): Promise<string | undefined> {
    return (await super.readDocument(name)) ?? this.fetchDocument(name);
  }

  async fetchDocument(name: string): Promise<string | undefined> {
    await fetchRefs(this.refs, [name]);
    return super.readDocument(name);
  }

  /** For a document that several hosts write. It is replaced only while `isOlder`, so a late host undoes nothing. */
  async writeIfNewer(name: string, text: string, isOlder: (stored: string) => boolean): Promise<void> {
    const [ref, to] = [this.ref(name), await writeBlob(this.refs, text)];
    const lastSeen = async (): Promise<string> => (await listRefs(this.refs, [ref])).get(ref) ?? '';
    // The remote's ref is usually still where this host last saw it, which saves a fetch.
    let from = await lastSeen();
    while (from === '' || isOlder((await readBlob(this.refs, from)) ?? '')) {
      if (await swapRemoteRef(this.refs, ref, from, to)) return super.setRef(ref, to);
      from = (await fetchRefs(this.refs, [name])) ? await lastSeen() : '';
    }
  }

  override async writeStatus(status: Status, beforeWrite?: (old: Status | undefined) => Promise<void>): Promise<void> {
    await super.writeStatus(status, beforeWrite);
    const isOlder = (stored: string): boolean => this.parseStatus(stored).updated_at < status.updated_at;
    await this.writeIfNewer('status', documentText({ status }), isOlder);
  }

  override async fetchStatus(): Promise<void> {
    const text = await this.fetchDocument('status');
    const status = text === undefined ? undefined : this.parseStatus(text);
    if (status && status.updated_at > (localStatus(this.run)?.updated_at ?? '')) await super.writeStatus(status);
  }

  override async writeAccount(node: string, account: Account, at = 0): Promise<void> {
    await super.writeAccount(node, account);
    const isOlder = (stored: string): boolean => parseAccount(node, stored).at < at;
    await this.writeIfNewer(accountName(node), documentText({ account, at }), isOlder);
  }

  override async readAccount(node: string): Promise<Account | undefined> {
    const text = await this.fetchDocument(accountName(node)).catch(() => undefined);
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
    const [there, noWork] = [await listRemote(this.refs, this.ref('work/*')), await this.noWork()];
    // Only one host writes each ref, so a ref here is never behind the remote's.
    const latest = this.latestWork([...there, ...(await listRefs(this.refs, [this.ref('work/')]))]);
    const work = latest.filter(({ commit }) => commit !== noWork);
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

  protected override async setRef(ref: string, object: string, flags?: string[]): Promise<void> {
    await super.setRef(ref, object, flags);
    await pushLargeFiles(this.refs, object);
    await forcePush(this.refs, [`${object}:${ref}`]);
  }

  protected override async dropRefs(names: string[]): Promise<void> {
    await this.deleteOnRemote(names);
    await super.dropRefs(names);
  }

  private deleteOnRemote(names: string[]): Promise<void> {
    const refspecs = names.map((name) => `:${name}`);
    return forcePush(this.refs, refspecs);
  }

  /** A work ref points to the empty blob if its epoch began with no saved commit. */
  private noWork(): Promise<string> {
    return writeBlob(this.refs, '');
  }

  private parseStatus(text: string): Status {
    return parseDocument<{ status: Status }>(text, `The status of the run ${this.run.id}`).status;
  }
}

const parseAccount = (node: string, text: string): { account: Account; at: number } =>
  parseDocument(text, `The account of ${node}`);
