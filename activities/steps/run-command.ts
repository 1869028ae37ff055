// A check, a setup step or an autofix command, run as a job.
import { stripVTControlCharacters } from 'node:util';
import { type JobEnd, type JobLabel, runJob } from '../../src/jobs/job';
import { jobRedactor, outputTail, sandboxRefusals } from '../../src/jobs/output';
import { confinementOf } from '../../src/jobs/sandbox/confinement';
import { isPathIn } from '../../src/os/files';
import type { CheckFailure } from '../../src/policy/work/work';
import { head, oneLine, paragraphs, tail } from '../../src/text/excerpt';
import { sparingPaths } from '../../src/text/redact';
import { jobPlaceIn } from '../context';
import type { Operation } from '../operations';
import { type LockedJob, withJobLock } from './job-lock';

const DEFAULT_TIMEOUT_MS = 30 * 60_000;
const EXCERPT_LENGTH = 3000;
/** How often a command is run again after being killed from outside, before that counts as a failure. */
export const MAX_INTERRUPTIONS = 5;

interface CommandJob extends Pick<LockedJob, 'dir' | 'alone'> {
  command: { run: string; timeout?: number; resources?: string[]; args?: string[]; env?: Record<string, string> };
  cwd: string;
  label: Omit<JobLabel, 'owner'>;
  /** What it may read, even in a sandbox. */
  readable?: string[];
}

/** Without it, test runners reuse a dev server that serves the checkout, write snapshots, or wait in watch mode. */
const NOT_INTERACTIVE = { CI: 'true' };

/** `overlapped`: another check ran beside this one. */
export async function runCommand(
  operation: Operation,
  { dir, command, cwd, label, alone, readable }: CommandJob,
): Promise<{ end: JobEnd; overlapped: boolean }> {
  const { env, site } = await jobPlaceIn(operation, cwd, NOT_INTERACTIVE);
  const confinement =
    site && confinementOf(site, { access: 'write', dropsWrites: label.kind === 'check', read: readable });
  const run = (): Promise<JobEnd> =>
    runJob(
      {
        dir,
        // The word after the command is `$0`.
        argv: ['sh', '-c', command.run, ...(command.args ? ['sh', ...command.args] : [])],
        cwd,
        env: { ...env, ...command.env, EXECGRAPH_NODE: label.node ?? 'run' },
        confinement,
        timeoutMs: command.timeout ?? DEFAULT_TIMEOUT_MS,
        mergeOutput: true,
        label: { ...label, owner: operation.owner },
      },
      operation.signal,
      operation.supervisors,
    );
  const { result, overlapped } = await withJobLock(operation, { dir, label, resources: command.resources, alone }, run);
  return { end: result, overlapped };
}

export const succeeded = (end: JobEnd): boolean => end.kind === 'exited' && end.code === 0;

/** How a shell reports that the program it ran got SIGKILL. */
const KILLED_CHILD = 128 + 9;

/** Ended by a reboot, a cancel or a `kill -9`: that says nothing of the command. */
export const wasInterrupted = (end: JobEnd): boolean =>
  end.kind === 'lost' ||
  end.kind === 'stopped' ||
  (end.kind === 'signalled' && end.signal === 'SIGKILL') ||
  (end.kind === 'exited' && end.code === KILLED_CHILD);

function howItEnded(end: JobEnd): string {
  switch (end.kind) {
    case 'exited':
      return `exited with ${end.code}`;
    case 'signalled':
      return `was ended by ${end.signal}`;
    case 'timed_out':
    case 'silent':
      return 'timed out';
    case 'unstartable':
      return `could not be started (${end.reason})`;
    case 'stopped':
    case 'lost':
      return 'was interrupted again and again';
  }
}

export const commandName = (command: string): string => head(oneLine(command), 220);

export function failureOf(
  { redact }: Operation,
  { name, of }: Pick<CheckFailure, 'name' | 'of'>,
  { dir, cwd }: Pick<CommandJob, 'dir' | 'cwd'>,
  end: JobEnd,
): CheckFailure {
  // More is read than is kept, so that no secret is cut in half before it can be recognised.
  const output = stripVTControlCharacters(outputTail(dir, 'stdout', 16 * EXCERPT_LENGTH));
  const printed = tail(sparingPaths(jobRedactor(dir), isPathIn(cwd))(output).trim(), EXCERPT_LENGTH);
  const refusals = sandboxRefusals(dir);
  return {
    name: commandName(name),
    of,
    how: redact(howItEnded(end)),
    output: paragraphs(printed, refusals.join('\n')),
    ...(refusals.length > 0 && { wasRefused: true }),
  };
}
