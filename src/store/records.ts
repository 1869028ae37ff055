// Reading and writing what is known of a run: its status, its plans and its nodes' accounts.
import { createHash } from 'node:crypto';
import { watch } from 'node:fs';
import { join } from 'node:path';
import { failed } from '../errors';
import type { Account } from '../policy/account';
import type { Plan } from '../policy/plan';
import type { Status } from '../policy/status';
import { keyOf } from '../text/key';
import { documentText, parseDocument, readDocumentFile, writeDocumentFile } from '../os/documents';
import { localStatus, type Run } from './runs';

// Loaded on demand, since reading the status needs no git.
const gitRefs = (): Promise<typeof import('../git/refs')> => import('../git/refs');
const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);
const POLL_MS = 1000;

export async function readStatus(run: Run): Promise<Status> {
  if (run.record.remote) await (await import('./sharing')).refreshStatus(run);
  const status = localStatus(run);
  if (!status) throw failed(`The run ${run.id} was never started. Start a new one with \`execgraph run\`.`);
  return status;
}

/** The status now, then again whenever it changes and at least once a second, until `signal` aborts. */
export async function* followStatus(run: Run, signal?: AbortSignal): AsyncGenerator<Status> {
  let wake = (): void => {};
  const rouse = (): void => wake();
  const watcher = watch(run.dir, (_, name) => name === 'status.json' && rouse()).on('error', rouse);
  const poll = setInterval(rouse, POLL_MS);
  signal?.addEventListener('abort', rouse);
  try {
    while (!signal?.aborted) {
      const changed = new Promise<void>((resolve) => (wake = resolve));
      yield await readStatus(run);
      await changed;
    }
  } finally {
    signal?.removeEventListener('abort', rouse);
    clearInterval(poll);
    watcher.close();
  }
}

/** Returns the hash by which workflows know the plan. */
export async function storePlan(run: Run, plan: Plan): Promise<string> {
  const text = JSON.stringify(plan);
  const hash = hashOf(text);
  await (await gitRefs()).storeDocument(run.refs, `plans/${hash}`, text);
  return hash;
}

export async function readPlan(run: Run, hash: string): Promise<Plan> {
  const name = `plans/${hash}`;
  const text = /^[0-9a-f]{32}$/.test(hash) ? await (await gitRefs()).readDocument(run.refs, name) : undefined;
  if (text === undefined || hashOf(text) !== hash) {
    throw failed(`This repository holds no plan ${hash} for the run ${run.id}. Only \`run\` and \`replan\` store one.`);
  }
  return parseDocument<Plan>(text, `The plan of the run ${run.id}`);
}

const accountName = (node: string): string => `accounts/${keyOf(node)}`;
const accountFile = (run: Run, node: string): string => join(run.dir, `${accountName(node)}.json`);

/** `node` is a unit's id, or `run` for the checks and the review at the end. Of two hosts' accounts, the later `at` stands. */
export async function writeAccount(run: Run, node: string, account: Account, at = 0): Promise<void> {
  await writeDocumentFile(accountFile(run, node), { account });
  if (!run.record.remote) return;
  const isOlder = (stored: string): boolean => parseDocument<{ at: number }>(stored, `The account of ${node}`).at < at;
  await (await gitRefs()).storeIfNewer(run.refs, accountName(node), documentText({ account, at }), isOlder);
}

export async function readAccount(run: Run, node: string): Promise<Account | undefined> {
  if (run.record.remote) {
    const text = await (await gitRefs()).readDocument(run.refs, accountName(node), { fresh: true }).catch(() => {});
    if (text) return parseDocument<{ account: Account }>(text, `The account of ${node}`).account;
  }
  return readDocumentFile<{ account: Account }>(accountFile(run, node))?.account;
}
