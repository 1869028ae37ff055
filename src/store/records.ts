// A run's store, and the records that are read through it: the status, plans and accounts.
import { watch } from 'node:fs';
import { failed } from '../errors';
import { isRemoteError } from '../git/git';
import { parseDocument } from '../os/documents';
import { sha256 } from '../os/hash';
import type { Account } from '../policy/account';
import { isConfined, type Plan } from '../policy/plan';
import type { Status } from '../policy/status';
import { LocalStore } from './local';
import { RemoteStore } from './remote';
import { localStatus, type Run } from './runs';
import { type RunStore, StoreMemory } from './store';

const POLL_MS = 1000;
/** The same as format 1, but refused by a release that knows no sandbox and would run the plan without one. */
const CONFINED_FORMAT = 2;

/** A worker passes the same `memory` for every store of one run, so that its activities write one at a time. */
export function storeOf(run: Run, memory = new StoreMemory()): RunStore {
  const { remote } = run.record;
  return remote === undefined ? new LocalStore(run, memory) : new RemoteStore(run, memory, remote);
}

/** If the remote can't be reached, this host's copy stands. Its `updated_at` shows its age. */
export async function refreshStatus(run: Run): Promise<void> {
  try {
    await storeOf(run).fetchStatus();
  } catch (error) {
    if (!isRemoteError(error)) throw error;
  }
}

export async function readStatus(run: Run): Promise<Status> {
  await refreshStatus(run);
  const status = localStatus(run);
  if (!status) throw failed(`The run ${run.id} was never started. Start a new one with \`execgraph run\`.`);
  return status;
}

/** The status now, then again whenever it changes and at least once a second, until `signal` aborts. */
export async function* followStatus(run: Run, signal?: AbortSignal): AsyncGenerator<Status> {
  let wake = (): void => {};
  const onChange = (): void => wake();
  const watcher = watch(run.dir, (_, name) => name === 'status.json' && onChange()).on('error', onChange);
  const poll = setInterval(onChange, POLL_MS);
  signal?.addEventListener('abort', onChange);
  try {
    while (!signal?.aborted) {
      const changed = new Promise<void>((resolve) => (wake = resolve));
      yield await readStatus(run);
      await changed;
    }
  } finally {
    signal?.removeEventListener('abort', onChange);
    clearInterval(poll);
    watcher.close();
  }
}

/** Returns the hash by which workflows know the plan. */
export async function storePlan(run: Run, plan: Plan): Promise<string> {
  const text = JSON.stringify({ ...plan, format: isConfined(plan) ? CONFINED_FORMAT : 1 });
  const hash = sha256(text, 32);
  await storeOf(run).writeDocument(`plans/${hash}`, text);
  return hash;
}

export async function readPlan(run: Run, hash: string): Promise<Plan> {
  const text = /^[0-9a-f]{32}$/.test(hash) ? await storeOf(run).readDocument(`plans/${hash}`) : undefined;
  if (text === undefined || sha256(text, 32) !== hash) {
    throw failed(`This repository holds no plan ${hash} for the run ${run.id}. Only \`run\` and \`replan\` store one.`);
  }
  return parseDocument<Plan>(text, `The plan of the run ${run.id}`, CONFINED_FORMAT);
}

export const readAccount = (run: Run, node: string, options?: { fresh: boolean }): Promise<Account | undefined> =>
  storeOf(run).readAccount(node, options);
