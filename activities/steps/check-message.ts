// Runs `commits.check` on a commit's message, in a clean checkout of that commit, where its rules and programs are.
import { join } from 'node:path';
import { failed } from '../../src/errors';
import { readCommit } from '../../src/git/commits';
import { hasStarted, type JobEnd } from '../../src/jobs/job';
import { writeRealFile } from '../../src/os/files';
import { hashOf } from '../../src/os/hash';
import { graphGivesMessage } from '../../src/policy/commit-message';
import { startedBy } from '../../src/policy/line-of-work';
import { landsAgain } from '../../src/policy/plan';
import type { MessageVerdict, RefusedMessage } from '../../src/policy/work/message';
import { memoizeOnDisk } from '../../src/store/results';
import { head } from '../../src/text/excerpt';
import { safeKey } from '../../src/text/key';
import { type PlanRef, requireCommits, unitOf } from '../context';
import type { Operation } from '../operations';
import { checksLease, type Prepared, releaseChecksWorkspace, stopChecks, type WorkspaceLease } from './leases';
import { failureOf, MAX_INTERRUPTIONS, runCommand, succeeded, wasInterrupted } from './run-command';

export interface MessageInput extends PlanRef {
  node: string;
  commit: string;
  /** Part of the key, so that a message is judged again after a person's `retry`. */
  execution: number;
}

const MAX_SHOWN = 1500;
/** A shell's codes for a program that it can't run, or can't find. */
const UNRUNNABLE = [126, 127];

export const messageKey = ({ node, commit, execution, plan }: MessageInput): string =>
  `${safeKey(node)}.message.${hashOf([commit, execution, plan])}`;

/** Returns nothing if this attempt was begun earlier, but its workspace has since been used for something else. */
async function workspaceFor(
  operation: Operation,
  lease: WorkspaceLease,
  key: string,
  commit: string,
): Promise<Prepared | undefined> {
  const found = await lease.find();
  if (found?.kind === 'checks' && found.key === key) return found;
  if (hasStarted(operation.jobDir(key))) return undefined;
  await stopChecks(operation, lease);
  const prepared = await lease.prepare(operation, commit);
  if (!prepared.failure) await lease.mark(prepared.workspace, { kind: 'checks', key });
  return prepared;
}

function remedyFor(operation: Operation, node: string, end: JobEnd): RefusedMessage['remedy'] {
  if (end.kind !== 'exited' || UNRUNNABLE.includes(end.code) || wasInterrupted(end)) return 'command';
  return graphGivesMessage(unitOf(operation, node).members) ? 'commit_message' : 'implementer';
}

async function judge(operation: Operation, lease: WorkspaceLease, input: MessageInput): Promise<MessageVerdict> {
  const { node, commit } = input;
  const { graph, plan, run } = operation;
  const check = graph.commits?.check;
  if (check === undefined) throw failed('The stored plan has no check for commit messages.');
  const { message } = await readCommit(run.refs, commit);
  for (let attempt = 1; ; attempt++) {
    const key = `${operation.key}.${attempt}`;
    const prepared = await workspaceFor(operation, lease, key, commit);
    if (!prepared) continue;
    if (prepared.failure) return { kind: 'setup_failed', failure: prepared.failure };
    const job = { dir: operation.jobDir(key), cwd: prepared.workspace.path };
    // Where git puts it, since `commitlint --edit` with no argument looks there.
    const file = join('.git', 'COMMIT_EDITMSG');
    if (!hasStarted(job.dir)) writeRealFile(job.cwd, file, message);
    const { end } = await runCommand(operation, {
      ...job,
      command: { run: check, args: [join(job.cwd, file)], env: { EXECGRAPH_GIT_DIR: run.refs.gitDir } },
      readable: [join(run.refs.gitDir, 'hooks')],
      label: { node, kind: 'check', title: 'the commit message' },
    });
    if (succeeded(end)) return { kind: 'accepted', commit };
    if (wasInterrupted(end) && attempt <= MAX_INTERRUPTIONS) continue;
    return {
      kind: 'refused',
      message: head(operation.redact(message), MAX_SHOWN),
      failure: failureOf(operation, { name: check, of: 'own' }, job, end),
      remedy: remedyFor(operation, node, end),
      ...(landsAgain(plan, node) &&
        (startedBy(plan) === 'sync' ? { syncedFrom: plan.inherited?.from } : { landsAgainIn: run.id })),
    };
  }
}

export async function checkMessage(operation: Operation, input: MessageInput): Promise<MessageVerdict> {
  await requireCommits(operation, input.commit);
  const lease = checksLease(operation, input.node);
  return lease.use(async () => {
    const verdict = await memoizeOnDisk(operation.run, operation.key, () => judge(operation, lease, input));
    await releaseChecksWorkspace(operation, lease);
    return verdict;
  }, operation.signal);
}
