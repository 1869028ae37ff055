// The status on disk, which lets a run be read with no worker, and the notices that follow from it.
import { join } from 'node:path';
import { noticeOf } from '../../src/policy/notices';
import type { Status } from '../../src/policy/status';
import { loadConfig } from '../../src/store/config';
import { writeDocumentFile } from '../../src/os/documents';
import { jobsDir, localStatus, statusFile } from '../../src/store/runs';
import { shareStatus } from '../../src/store/sharing';
import { inTurn } from '../../src/os/mutex';
import { runJob } from '../../src/jobs/job';
import { type RunContext } from '../context';
import { hashOf } from '../../src/os/hash';

const NOTIFY_TIMEOUT_MS = 60_000;

/** As a job, a notice is given at most once, and nothing waits for it. Its output is under `logs run`. */
async function notify(
  { run, graph, env, plan }: RunContext,
  before: Status | undefined,
  status: Status,
): Promise<void> {
  const notice = noticeOf(before, status);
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

/** An older status never replaces a newer one. */
export async function writeSnapshot(context: RunContext, status: Status): Promise<void> {
  const { run } = context;
  await inTurn(statusFile(run), async () => {
    const before = localStatus(run);
    if (before && before.updated_at > status.updated_at) return;
    await notify(context, before, status).catch(() => {});
    await writeDocumentFile(statusFile(run), { status });
  });
  if (run.record.remote !== undefined) await shareStatus(run, status);
}
