// A job's folder: the records that its supervisor and any worker share. Atomic links stand in for locks.
import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '../errors';
import { documentText, parseIfIntact } from '../os/documents';
import type { ProcessId } from '../os/processes';
import type { ExitReason, JobEnd } from '../policy/jobs';
import type { Claim } from './model';
import type { SandboxRecord } from './sandbox/model';

interface JobRecords {
  claim: Claim;
  program: ProcessId;
  clock: { awakeMs: number };
  sandbox: SandboxRecord;
  end: JobEnd;
}

export const PRIVATE_FILE = 0o600;
const LIVE = '.live';

const recordFile = (dir: string, name: keyof JobRecords): string => join(dir, `${name}.json`);
const draftFile = (dir: string, name: keyof JobRecords): string => join(dir, `${name}.${process.pid}.tmp`);
const reservedFile = (dir: string): string => join(dir, 'end.spare');
const stopFile = (dir: string): string => join(dir, 'stop');
const liveMarker = (dir: string): string => join(dirname(dir), LIVE, basename(dir));

export function makeFolder(dir: string): void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
}

export function namesIn(dir: string): string[] {
  return existsSync(dir) ? readdirSync(dir) : [];
}

/** A record that a power cut left half written counts as absent. */
export function readJobRecord<Name extends keyof JobRecords>(dir: string, name: Name): JobRecords[Name] | undefined {
  const file = recordFile(dir, name);
  try {
    const record = parseIfIntact<JobRecords[Name] & { format?: number }>(readFileSync(file, 'utf8'), file);
    delete record?.format;
    return record;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** For a record that the job can go on without, if the disk is full. */
export function tryWriteRecord<Name extends 'program' | 'clock' | 'sandbox'>(
  dir: string,
  name: Name,
  record: JobRecords[Name],
): void {
  try {
    writeFileSync(draftFile(dir, name), documentText(record), { mode: PRIVATE_FILE });
    renameSync(draftFile(dir, name), recordFile(dir, name));
  } catch (error) {
    if (!hasCode(error, 'ENOSPC', 'EDQUOT', 'ENOENT')) throw error;
  }
}

/** Writes a record atomically, and only once. False if another process was first. */
function publish<Name extends 'claim' | 'end'>(dir: string, name: Name, record: JobRecords[Name]): boolean {
  const draft = draftFile(dir, name);
  try {
    writeFileSync(draft, documentText(record), { mode: PRIVATE_FILE, flag: existsSync(draft) ? 'r+' : 'w' });
    linkSync(draft, recordFile(dir, name));
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

export const hasStarted = (dir: string): boolean => existsSync(recordFile(dir, 'claim'));

/** True for exactly one caller. The marker comes first, so that no live job lacks one. */
export function claimJob(dir: string, claim: Claim): boolean {
  makeFolder(dirname(liveMarker(dir)));
  writeFileSync(liveMarker(dir), '', { mode: PRIVATE_FILE });
  return publish(dir, 'claim', claim);
}

/** Reserves the space for the end's record, so that it can be written on a disk that has filled since. */
export function reserveEnd(dir: string): void {
  writeFileSync(reservedFile(dir), ' '.repeat(512), { mode: PRIVATE_FILE });
}

/** Call it only once no process of the job remains. The first end recorded stands, and is returned. */
export function recordEnd(dir: string, ending: ExitReason, startedAt: number): JobEnd {
  const end = { ...ending, startedAt, endedAt: Date.now() };
  try {
    renameSync(reservedFile(dir), draftFile(dir, 'end'));
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
  }
  const first = publish(dir, 'end', end);
  unmarkLive(dir);
  return first ? end : (readJobRecord(dir, 'end') ?? end);
}

/** The jobs that may be live: all that are, and those whose end nobody has recorded. */
export const markedLive = (parentDir: string): string[] =>
  namesIn(join(parentDir, LIVE)).map((name) => join(parentDir, name));

export function unmarkLive(dir: string): void {
  rmSync(liveMarker(dir), { force: true });
}

export function requestStop(dir: string): void {
  makeFolder(dir);
  writeFileSync(stopFile(dir), '', { mode: PRIVATE_FILE });
}

export const stopRequested = (dir: string): boolean => existsSync(stopFile(dir));
