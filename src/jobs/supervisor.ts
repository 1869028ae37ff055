// The detached program that owns one job at a time: it claims it, starts it and records its end. Jobs come on stdin.
// A job may wait for this program to load, so it imports no package.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, messageOf } from '../errors';
import { identify } from '../os/processes';
import type { ExitReason } from '../policy/jobs';
import { checksumsOf } from '../text/checksums';
import { secretsIn } from '../text/redact';
import { tagsIn } from './environment';
import { claimJob, PRIVATE_FILE, readJobRecord, recordEnd, reserveEnd, stopRequested, tryWriteRecord } from './folder';
import type { Claim, JobSpec, SupervisorInput } from './model';
import { monitorJob, type Program } from './monitor';
import { outputFile, STREAMS } from './output';
import { ProcessTree } from './process-tree';
import { spawnConfined } from './sandbox/spawn';
import { takeSlot } from './slots';

/** Files, not pipes: the program can't block on them, and they outlive us. */
function openStdio({ dir, stdin = '' }: JobSpec): number[] {
  const file = join(dir, 'stdin');
  writeFileSync(file, stdin, { mode: PRIVATE_FILE });
  return [openSync(file, 'r'), ...STREAMS.map((stream) => openSync(outputFile(dir, stream), 'a', PRIVATE_FILE))];
}

async function start({ spec, slotsDir }: SupervisorInput): Promise<ChildProcess> {
  reserveEnd(spec.dir);
  const slot = await takeSlot(slotsDir, spec.dir);
  const { argv, cwd, dir, confinement } = spec;
  const [command = '', ...args] = argv;
  const env = { ...spec.env, ...tagsIn(process.env), EXECGRAPH_SLOT: String(slot) };
  const files = openStdio(spec);
  const stdio = spec.mergeOutput ? files.with(2, files[1] as number) : files;
  try {
    // In a group of its own, a script's `kill 0` does not reach us.
    const child = confinement
      ? spawnConfined({ argv, cwd, env, dir, confinement }, stdio).outside
      : spawn(command, args, { cwd, env, stdio, detached: true });
    await once(child, 'spawn');
    return child;
  } finally {
    for (const file of files) closeSync(file);
  }
}

function whyUnstartable(error: unknown, { argv, cwd }: JobSpec): string {
  if (!existsSync(cwd)) return `the folder ${cwd} does not exist`;
  if (hasCode(error, 'ENOENT')) return `${argv[0]} was not found`;
  if (hasCode(error, 'E2BIG')) return `the arguments and environment of ${argv[0]} are too long`;
  return messageOf(error);
}

function asProgram(child: ChildProcess, dir: string): Program {
  let wake: (() => void) | undefined;
  child.once('exit', () => wake?.());
  return {
    ending(): ExitReason | undefined {
      if (child.signalCode) return { kind: 'signalled', signal: child.signalCode };
      if (child.exitCode === null) return undefined;
      return readJobRecord(dir, 'sandbox')?.ending ?? { kind: 'exited', code: child.exitCode };
    },
    wait: (ms) =>
      new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, ms);
      }),
  };
}

async function supervise(input: SupervisorInput): Promise<unknown> {
  const { dir, label, cwd, env, timeoutMs, silenceMs } = input.spec;
  const supervisor = identify(process.pid);
  if (!supervisor) throw new Error("this machine's processes can't be listed");
  const secrets = checksumsOf(secretsIn(env));
  const claim: Claim = { supervisor, tag: input.tag, label, cwd, timeoutMs, silenceMs, secrets, startedAt: Date.now() };
  if (!claimJob(dir, claim)) return;
  // `stopJob` asks and then looks for a claim; we claim and then look for its request. One of us sees the other.
  if (stopRequested(dir)) return recordEnd(dir, { kind: 'stopped' }, claim.startedAt);

  let child: ChildProcess;
  try {
    child = await start(input);
  } catch (error) {
    return recordEnd(dir, { kind: 'unstartable', reason: whyUnstartable(error, input.spec) }, claim.startedAt);
  }
  const pid = child.pid as number;
  const program = identify(pid);
  if (program) tryWriteRecord(dir, 'program', program);
  // A program that is over already may still have left children in its group.
  return monitorJob(dir, claim, new ProcessTree(claim, program ?? { ...supervisor, pid }), asProgram(child, dir));
}

/** Each job is one line of JSON. Half a line, from a worker that died as it wrote, is ignored. */
async function serve(): Promise<void> {
  let text = '';
  for await (const chunk of process.stdin.setEncoding('utf8') as AsyncIterable<string>) {
    text += chunk;
    if (!text.endsWith('\n')) continue;
    await supervise(JSON.parse(text) as SupervisorInput);
    text = '';
    process.stdout.write('free\n');
  }
}

// The worker may be gone by the time that a job ends.
process.stdout.on('error', () => undefined);
serve().then(
  () => process.exit(0),
  (error: unknown) => {
    process.stderr.write(messageOf(error), () => process.exit(1));
  },
);
