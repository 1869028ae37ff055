// The detached program that owns one job: it claims it, starts it and records its end. Its order comes on stdin.
// Every job waits for this program to load, so it imports no package.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, messageOf } from '../../src/errors';
import { checksumsOf } from '../../src/text/checksums';
import { secretsIn } from '../../src/text/redact';
import { tagsIn } from './environment';
import { claimJob, note, PRIVATE_FILE, recordEnd, reserveEnd, stopRequested } from './folder';
import type { Claim, Ending, JobSpec, Order } from './model';
import { outputFile } from './output';
import { oversee, type Program } from './oversee';
import { identify } from './process';
import { takeSlot } from './slots';
import { ProcessTree } from './tree';

/** Files, not pipes: the program can't block on them, and they outlive us. */
function openStdio({ dir, stdin = '', mergeOutput }: JobSpec): number[] {
  const input = join(dir, 'stdin');
  writeFileSync(input, stdin, { mode: PRIVATE_FILE });
  const stdout = openSync(outputFile(dir, 'stdout'), 'a', PRIVATE_FILE);
  const stderr = openSync(outputFile(dir, 'stderr'), 'a', PRIVATE_FILE);
  return [openSync(input, 'r'), stdout, mergeOutput ? stdout : stderr];
}

async function start({ spec, tag, slotsDir }: Order): Promise<ChildProcess> {
  reserveEnd(spec.dir);
  const slot = await takeSlot(slotsDir, spec.dir, tag);
  const [command = '', ...args] = spec.argv;
  const child = spawn(command, args, {
    cwd: spec.cwd,
    env: { ...spec.env, ...tagsIn(process.env), EXECGRAPH_SLOT: String(slot) },
    stdio: openStdio(spec),
    // In a group of its own, a script's `kill 0` does not reach us.
    detached: true,
  });
  await once(child, 'spawn');
  return child;
}

function whyUnstartable(error: unknown, { argv, cwd }: JobSpec): string {
  if (!existsSync(cwd)) return `the folder ${cwd} does not exist`;
  if (hasCode(error, 'ENOENT')) return `${argv[0]} was not found`;
  if (hasCode(error, 'E2BIG')) return `the arguments and environment of ${argv[0]} are too long`;
  return messageOf(error);
}

function asProgram(child: ChildProcess): Program {
  let wake: (() => void) | undefined;
  child.once('exit', () => wake?.());
  return {
    ending(): Ending | undefined {
      if (child.signalCode) return { kind: 'signalled', signal: child.signalCode };
      return child.exitCode === null ? undefined : { kind: 'exited', code: child.exitCode };
    },
    wait: (ms) =>
      new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, ms);
      }),
  };
}

async function supervise(order: Order): Promise<unknown> {
  const { dir, label, cwd, env, timeoutMs, silenceMs } = order.spec;
  const supervisor = identify(process.pid);
  if (!supervisor) throw new Error("this machine's processes can't be listed");
  const secrets = checksumsOf(secretsIn(env));
  const claim: Claim = { supervisor, tag: order.tag, label, cwd, timeoutMs, silenceMs, secrets, startedAt: Date.now() };
  if (!claimJob(dir, claim)) return;
  // `stopJob` asks and then looks for a claim; we claim and then look for its request. One of us sees the other.
  if (stopRequested(dir)) return recordEnd(dir, { kind: 'stopped' }, claim.startedAt);

  let child: ChildProcess;
  try {
    child = await start(order);
  } catch (error) {
    return recordEnd(dir, { kind: 'unstartable', reason: whyUnstartable(error, order.spec) }, claim.startedAt);
  }
  const pid = child.pid as number;
  const program = identify(pid);
  if (program) note(dir, 'program', program);
  // A program that is over already may still have left children in its group.
  return oversee(dir, claim, new ProcessTree(claim, program ?? { ...supervisor, pid }), asProgram(child));
}

// A spare that is dismissed, or whose worker dies, reads nothing.
const input = readFileSync(0, 'utf8');
if (input === '') process.exit(0);
supervise(JSON.parse(input) as Order).then(
  () => process.exit(0),
  (error: unknown) => {
    process.stderr.write(messageOf(error), () => process.exit(1));
  },
);
