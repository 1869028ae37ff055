// What a workspace is, and the records kept beside its files.
import { statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { failed } from '../errors';
import type { RunRefs } from '../git/git';
import type { Setup } from '../graph/model';
import { documentText, readDocumentFile } from '../os/documents';
import type { PinnedRefs } from '../policy/plan';
import type { PoolLocks } from './pool-locks';

/** Workspaces for one purpose in one run. They are reused, so that a setup is paid for once in each. */
export interface Pool {
  refs: RunRefs;
  dir: string;
  locks: PoolLocks;
  /** The commit that the run started from, and the refs that it pinned then. */
  base: string;
  pinned?: PinnedRefs;
  copy: string[];
  setup: Setup[];
  /** The graph's `workspace.env`, which the setup gets. */
  env?: Record<string, string>;
  /**
   * Checks see all that they would in a clone: what setup changed in tracked files, and not `info/exclude`. An agent
   * does not, since those changes are not its work. Only an agent gets the untracked instructions and settings of agents.
   */
  forChecks?: true;
  /** Whether its jobs run in a sandbox. */
  isConfined?: () => Promise<boolean>;
  /** What brings a workspace to a commit. Default: `checkOut`. */
  fill?: (pool: Pool, workspace: Workspace, commit: string) => Promise<void>;
}

export interface Workspace {
  /** Where agents and checks run. */
  path: string;
  /** The parent folder, which holds execgraph's records of it. */
  parentDir: string;
}

/** The files of one repository in a workspace: the project's, or a submodule's. */
export interface Part {
  /** Empty for the project, else the submodule's path and a slash. */
  prefix: string;
  /** The repository that has its objects. */
  gitDir: string;
  commit: string;
  /** The settings that its files were written with, over those of that repository. */
  config?: string[];
  /** The folder that our git commands use in place of `gitDir`, if they must not see all of that. */
  standIn?: string;
}

/** What is known of a repository that a part borrows objects from. */
export interface Source {
  settings: Record<string, string>;
  /** The settings that come from outside the repository, and that a clone therefore has too. */
  global: Record<string, string>;
  pinned: PinnedRefs;
}

/** A path in a workspace with one character for each byte, because a file's name need not be UTF-8. */
export type RawPath = string;

/** Untracked files, each with its mode, size and time, to tell later whether it has changed. */
export type Stamps = [path: RawPath, stamp: string][];

/** A setup step that has started, and whose job may be running. */
export interface Pending {
  step: number;
  key: string;
  inputs: string;
  /** The untracked files that were there before, and that no setup made. */
  foreign: Stamps;
}

/** Written when a checkout is complete, and removed before the next one begins. */
export interface Ready {
  commit: string;
  parts: Part[];
  /** Submodules that were left empty. */
  unfilled: string[];
  copied: RawPath[];
  /** The agents' files among them, as they were brought. */
  agentFiles?: [path: RawPath, digest: string][];
  setup: { kind: 'due' } | ({ kind: 'pending' } & Pending) | { kind: 'done' };
}

/** A setup step that succeeded or was skipped, with all the files that setup had produced by then. */
export interface Layer {
  inputs: string;
  products: Stamps;
  /** The tracked files that the step wrote over, each with what the commit had there. */
  rewritten?: [path: RawPath, entry: string][];
  gitFiles?: GitFile[];
  /** It changed what the next checkout resets, so it must run again then. */
  singleUse?: true;
}

/** A file in the workspace's `.git`. */
export interface GitFile {
  name: string;
  mode: number;
  bytes: string;
}

interface WorkspaceRecords {
  ready: Ready;
  layers: Layer[];
  /** By git folder. */
  sources: Record<string, Source>;
  /** The tracked files and folders as the last checkout left them. The record's own mtime says when that was. */
  written: { settings: string; entries: [path: RawPath, entry: string][] };
}

const fileOf = ({ parentDir }: Workspace, name: keyof WorkspaceRecords): string => join(parentDir, `${name}.json`);

export const readRecord = <K extends keyof WorkspaceRecords>(
  workspace: Workspace,
  name: K,
): WorkspaceRecords[K] | undefined => readDocumentFile<{ value: WorkspaceRecords[K] }>(fileOf(workspace, name))?.value;

export const writeRecord = <K extends keyof WorkspaceRecords>(
  workspace: Workspace,
  name: K,
  value: WorkspaceRecords[K],
): Promise<void> => writeFileAtomic(fileOf(workspace, name), documentText({ value }));

/** When the record was written, by the clock that also stamps the workspace's files. */
export const timeOfRecord = (workspace: Workspace, name: keyof WorkspaceRecords): number =>
  statSync(fileOf(workspace, name)).mtimeMs;

export const dropRecord = (workspace: Workspace, name: keyof WorkspaceRecords): Promise<void> =>
  rm(fileOf(workspace, name), { force: true });

export function requireReady(workspace: Workspace): Ready {
  const ready = readRecord(workspace, 'ready');
  if (!ready) throw failed(`The workspace ${workspace.path} holds no finished checkout.`);
  return ready;
}

export const toRaw = (path: string): RawPath => Buffer.from(path).toString('latin1');
export const fromRaw = (raw: RawPath): string => Buffer.from(raw, 'latin1').toString();

/** Most paths are ASCII, and Node is faster with a string. */
export const onDisk = ({ path }: Workspace, raw: RawPath): string | Buffer =>
  /[\x80-\xff]/.test(raw) ? Buffer.from(`${toRaw(path)}/${raw}`, 'latin1') : `${path}/${raw}`;
