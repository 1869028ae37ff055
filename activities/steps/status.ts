// Writing the status and the accounts, so that a run can be read with no worker, and running `notify`.
import { join } from 'node:path';
import { runJob } from '../../src/jobs/job';
import { hashOf } from '../../src/os/hash';
import type { Account } from '../../src/policy/account';
import { noticeOf } from '../../src/policy/notices';
import type { Status } from '../../src/policy/status';
import { loadConfig } from '../../src/store/config';
import { jobsDir } from '../../src/store/runs';
import type { PlanRef, RunContext } from '../context';

/** A status, with the accounts that have changed since the last one. */
export type Snapshot = PlanRef & { status: Status; accounts: [node: string, Account][] };

const NOTIFY_TIMEOUT_MS = 60_000;

/** As a job, the command runs at most once for each notice. Nothing waits for it. Its output is under `logs run`. */
async function notify({ run, graph, env, plan }: RunContext, old: Status | undefined, status: Status): Promise<void> {
  const notice = noticeOf(old, status);
  const command = notice && (graph.notify ?? (await loadConfig(env)).notify);
  if (!notice || !command) return;
  runJob({
    dir: join(jobsDir(run), `run.notify-${notice.event}.${hashOf(notice.about)}`),
    argv: ['sh', '-c', command],
    cwd: run.refs.root,
    env: { ...env, EXECGRAPH_EVENT: notice.event },
    stdin: `${JSON.stringify(status)}\n`,
    timeoutMs: NOTIFY_TIMEOUT_MS,
    mergeOutput: true,
    label: { node: null, kind: 'notify', title: `notify (${notice.event})`, owner: plan.workflowId },
  }).catch(() => {});
}

/** A notice that fails, as with a broken config file, must not keep the status from being written. */
export const writeStatus = (context: RunContext, status: Status): Promise<void> =>
  context.store.writeStatus(status, (old) => notify(context, old, status).catch(() => {}));

export async function writeAccounts({ store }: RunContext, { accounts, status }: Snapshot): Promise<void> {
  for (const [node, account] of accounts) await store.writeAccount(node, account, Date.parse(status.updated_at));
}
