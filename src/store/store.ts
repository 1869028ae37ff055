import { Mutex } from '../os/mutex';
import type { Account } from '../policy/account';
import type { Status } from '../policy/status';

/** A node's latest commit that has not landed. */
export interface UnlandedWork {
  /** The `safeKey` of its node. */
  key: string;
  ref: string;
  commit: string;
}

/** The host that took a node of a shared run, by its task queue. */
export interface HostClaim {
  queue: string;
  hostEpoch: number;
}

/** What the stores of one run share in a process. */
export class StoreMemory {
  readonly writing = new Mutex();
  readonly committing = new Mutex();
  /** What this process has put in git. An account is known by when its file last changed. */
  readonly committed: { status?: Status; accounts: Map<string, number> } = { accounts: new Map() };
  timer?: NodeJS.Timeout;

  constructor(readonly commitsLater = false) {}
}

export type TipMove = { kind: 'moved' } | { kind: 'elsewhere'; tip: string };

/**
 * Where a run's records and work are kept. `LocalStore` uses the user's repository and the state folder. `RemoteStore`
 * also keeps them on a git remote, for a run that hosts share. `storeOf` picks one.
 */
export interface RunStore {
  /** Whether other hosts may work on the run too. */
  readonly isShared: boolean;

  /** Creates the run's refs and its branch at `base`. False if its id is taken. */
  create(base: string): Promise<boolean>;
  /** Saves the work that the run inherits, and gives other hosts what they need to join it. */
  publish(inherited: { id: string; commit: string }[]): Promise<void>;
  /** Deletes the run's refs, unlanded work included. A branch that the user has moved or is using stays. */
  delete(): Promise<void>;

  /** A document is one of the records in git, such as a plan. Other hosts fetch it only once. */
  writeDocument(name: string, text: string): Promise<void>;
  readDocument(name: string): Promise<string | undefined>;
  /** What is too large for Temporal's history, which has its hash instead. One that is there already is not written again. */
  writePayload(hash: string, bytes: Buffer): Promise<void>;
  readPayload(hash: string): Promise<Buffer | undefined>;
  /** A status never replaces one that `supersedes` it. `beforeWrite` gets the one that is about to be replaced. */
  writeStatus(status: Status, beforeWrite?: (old: Status | undefined) => Promise<void>): Promise<void>;
  /** Brings this host's copy of the status up to date with what was written elsewhere. */
  fetchStatus(): Promise<void>;
  /** `node` is a unit's id, or `run` for the final checks and review. Between hosts, the later `at` wins. */
  writeAccount(node: string, account: Account, at?: number): Promise<void>;
  /** Unless `fresh`, a shared run's is as of the last fetch, which reading the status makes. */
  readAccount(node: string, options?: { fresh: boolean }): Promise<Account | undefined>;
  /** Puts in git whatever of the status and the accounts is not there yet. */
  commitRecords(): Promise<void>;

  /** Returns the claim that stands: the first that was made in the latest epoch. */
  claimNode(node: string, claim: HostClaim): Promise<HostClaim>;
  /** Undefined unless the run is shared, and a host has taken the node. */
  readClaim(node: string): Promise<HostClaim | undefined>;

  /** Makes sure that this host has commits that another may have made. */
  fetchCommits(commits: string[]): Promise<void>;
  /** Each `hostEpoch` has its own ref, so what a lost host saves later replaces nothing. */
  saveWork(node: string, commit: string, hostEpoch?: number): Promise<void>;
  /** Starts a new epoch's ref at the last saved commit, after a host was lost. Repeating this changes nothing. */
  startHostEpoch(node: string, commit: string | null, hostEpoch: number): Promise<void>;
  /** Keeps the commit that is about to be checked for landing. */
  saveCandidate(node: string, commit: string): Promise<void>;
  /** Keeps a commit of what an agent left aside. It is never dropped with the node's work. A private one is never pushed. */
  saveSideWork(node: string, commit: string, options?: { isPrivate?: boolean }): Promise<void>;
  /** The refs of this host's side work. */
  listSideWork(): Promise<string[]>;
  /** Keeps git from pruning these commits. Work and candidates that were replaced are held in the same way. */
  holdCommits(commits: string[]): Promise<void>;
  /** For a run that has ended. */
  releaseCommits(): Promise<void>;
  /** For a node that has landed. What lost hosts saved in earlier epochs has not landed, so it stays. */
  dropWork(node: string, hostEpoch?: number): Promise<void>;
  /** The work on this host. With `fresh`, that of other hosts too, which is fetched. */
  listWork(options?: { fresh: boolean }): Promise<UnlandedWork[]>;

  readTip(): Promise<string>;
  /** Moves the tip if it is at `from`. Repeating a move is harmless. Once it has moved, `landed`'s work is dropped. */
  moveTip(from: string, to: string, landed?: { node: string; hostEpoch?: number }): Promise<TipMove>;
}
