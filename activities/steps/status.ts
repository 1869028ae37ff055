// Writing the status and the accounts, so that a run can be read with no worker, and running `notify`.
import { join } from 'node:path';
import { jobEnvironment } from '../../src/jobs/environment';
import { runJob } from '../../src/jobs/job';
import { hashOf } from '../../src/os/hash';
import type { Account } from '../../src/policy/account';
import { type Notice, noticeOf } from '../../src/policy/notices';
import type { Status } from '../../src/policy/status';
import { loadConfig } from '../../src/store/config';
import { jobsDir, type Run } from '../../src/store/runs';
import { servedPage } from '../../src/store/served';
import type { PlanRef, RunContext } from '../context';

/** A status, with the accounts that have changed since the last one. */
export type Snapshot = PlanRef & { status: Status; accounts: [node: string, Account][] };

const NOTIFY_TIMEOUT_MS = 60_000;

interface Sender {
  run: Run;
  /** The graph's command, which outranks the config's. */
  command?: string;
  env?: Record<string, string>;
  owner: string;
}

/** As a job, the command runs at most once for each notice. Its output is under `logs run`. */
export async function sendNotice(sender: Sender, { event, about }: Notice, status: Status): Promise<void> {
  const { run, env = jobEnvironment(process.env), owner } = sender;
  const command = sender.command ?? (await loadConfig(env)).notify;
  if (!command) return;
  const page = servedPage(run.repo, status);
  await runJob({
    dir: join(jobsDir(run), `run.notify-${event}.${hashOf(about)}`),
    argv: ['sh', '-c', command],
    cwd: run.refs.root,
    env: { ...env, EXECGRAPH_EVENT: event, ...(page && { EXECGRAPH_PAGE: page }) },
    stdin: `${JSON.stringify({ ...status, page })}\n`,
    timeoutMs: NOTIFY_TIMEOUT_MS,
    mergeOutput: true,
    label: { node: null, kind: 'notify', title: `notify (${event})`, owner },
  });
}

/** Nothing waits for the command. */
async function notify({ run, graph, env, plan }: RunContext, old: Status | undefined, status: Status): Promise<void> {
  const notice = noticeOf(old, status);
  const command = notice && (graph.notify ?? (await loadConfig(env)).notify);
  if (notice && command) sendNotice({ run, command, env, owner: plan.workflowId }, notice, status).catch(() => {});
}

/** A notice that fails, as with a broken config file, must not keep the status from being written. */
export const writeStatus = (context: RunContext, status: Status): Promise<void> =>
  context.store.writeStatus(status, (old) => notify(context, old, status).catch(() => {}));

export async function writeAccounts({ store }: RunContext, { accounts, status }: Snapshot): Promise<void> {
  for (const [node, account] of accounts) await store.writeAccount(node, account, Date.parse(status.updated_at));
}
