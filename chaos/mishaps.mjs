// Faults that take more than a signal: what people, git and Temporal's operators do to a run in the night.
import { renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { GIT } from '../harness/sandbox.mjs';
import { until } from '../harness/wait.mjs';
import { freeze, markedProcesses, send } from './processes.mjs';
import { temporalFor } from './signals.mjs';

const HEALING_LIMIT_MS = 75_000;
/** How long after a reset the worker may still be stopping the jobs of the old history. */
const RESET_MS = 6000;
/** For a fault that has written its own entry, since it must come before its effects in the ledger. */
const RECORDED = { isRecorded: true };

const withTimeout = (signal, ms) => {
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), ms).unref();
  return AbortSignal.any([signal, timeout.signal]);
};

/** Kills the worker, the server or both while the user is away, and waits for the run's status to change. */
export async function unwatchedKill({ sandbox, user, random, signal }) {
  /** The status and the processes, if the run is at work. An earlier fault may have left it to the next command. */
  async function atWork() {
    const [status, marked] = [await sandbox.status(user.run), await markedProcesses(sandbox.mark)];
    const isWhole = ['worker', 'server', 'watchdog'].every((kind) => marked.some((one) => one.kind === kind));
    const isAtWork = isWhole && status?.state === 'running' && status.worker_up && status.stalls.length === 0;
    return isAtWork ? { before: status, marked } : undefined;
  }
  // A user who was called away for each try that finds nothing to kill would never get to answer a gate.
  if (!user.isFollowing || !(await atWork())) return undefined;
  return user.whileAway(async () => {
    const { before, marked } = (await atWork()) ?? {};
    if (!before) return undefined;
    const kinds = random.pick([['worker'], ['server'], ['worker', 'server']]);
    const killed = marked.filter((one) => kinds.includes(one.kind) && send(one, 'SIGKILL')).map(({ pid }) => pid);
    sandbox.record({ event: 'fault', kind: 'unwatched kill', detail: `${kinds}`, killed });
    const atKill = (await sandbox.status(user.run)) ?? before;
    let status = atKill;
    // After a reboot, a run that has no environment yet goes on only so far as to say so.
    const wentOn = () =>
      status?.state !== 'running' ||
      status.updated_at > atKill.updated_at ||
      status.stalls.some(({ kind }) => kind === 'environment');
    const look = async () => ((status = (await sandbox.status(user.run)) ?? status), wentOn());
    await until(look, 1500, withTimeout(signal, HEALING_LIMIT_MS));
    if (!signal.aborted)
      sandbox.record({ event: 'unwatched', wentOn: wentOn(), status: wentOn() ? undefined : status });
    return RECORDED;
  });
}

/** Git says that pruning at once can damage what another git is writing, so none runs meanwhile. Nothing else is spared. */
export async function collectGarbage({ sandbox, signal }) {
  const frozen = await freeze(sandbox.mark, ({ kind }) => kind === 'worker' || kind === 'cli');
  try {
    const isGit = ({ command }) => /^(\S*\/)?git\b|fakes\/git/.test(command);
    const isQuiet = async () => !(await markedProcesses(sandbox.mark)).some(isGit);
    // One that waits for its input from a frozen process never ends.
    await until(isQuiet, 20, withTimeout(signal, 500));
    if (!(await isQuiet())) return undefined;
    const forgetReflogs = ['reflogExpire', 'reflogExpireUnreachable'].flatMap((key) => [
      '-c',
      `gc.refs/execgraph/*.${key}=now`,
    ]);
    const { code, stderr } = await sandbox.exec(GIT, [...forgetReflogs, 'gc', '--quiet', '--prune=now']);
    return { detail: code === 0 ? undefined : stderr };
  } finally {
    for (const one of frozen) send(one, 'SIGCONT');
  }
}

export function renameRepository({ sandbox, user }) {
  if (!user.isFollowing) return undefined;
  return user.whileAway(() => {
    if (!user.isFollowing) return undefined;
    sandbox.record({ event: 'fault', kind: 'rename' });
    renameSync(sandbox.repo, `${sandbox.repo} renamed`);
    sandbox.repo += ' renamed';
    user.expectsToStartOver = true;
    return RECORDED;
  });
}

/** The run's workflow, its first phase's or a node's, if that is open. */
async function openWorkflow(context) {
  const temporal = context.user.isFollowing && (await temporalFor(context));
  const status = temporal && (await context.sandbox.status(context.user.run));
  if (!status || status.ended_at) return {};
  const active = status.nodes.filter(({ state }) => state === 'active');
  const children = active.flatMap(({ id, phase }) => [`/node/${id}`, `/phase/${phase}`]);
  return { temporal, child: context.random.pick(['', ...children]) };
}

export async function terminate(context) {
  const { sandbox, user } = context;
  const { temporal, child } = await openWorkflow(context);
  if (!temporal) return undefined;
  // The user must not see the end of the run before its cause is in the ledger.
  return user.whileAway(async () => {
    if (!user.isFollowing || !(await temporal('terminate', child))) return undefined;
    sandbox.record({ event: 'fault', kind: 'terminate', detail: child });
    if (!child.startsWith('/node')) user.expectsToStartOver = true;
    return RECORDED;
  });
}

/** Only of a workflow that is open: the manual says to use `run --from` for the others. */
export async function reset(context) {
  const { sandbox, user, random } = context;
  const { temporal, child } = await openWorkflow(context);
  if (!temporal || user.expectsToStartOver || sandbox.ledger().some(({ event }) => event === 'cancel'))
    return undefined;
  user.hasSeenReset = true;
  const point = random.pick(['FirstWorkflowTask', 'LastWorkflowTask']);
  if (!(await temporal('reset', child, '--type', point, '--reason', 'chaos'))) return undefined;
  sandbox.record({ event: 'fault', kind: 'reset', detail: `${child} ${point}` });
  await sleep(RESET_MS);
  sandbox.record({ event: 'recovered' });
  return RECORDED;
}
