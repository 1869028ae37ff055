// Node's package managers, and which one a project uses.
import { textAt, valueAt } from '../../text/json';
import type { Folder } from './folder';

export interface NodeManager {
  name: 'npm' | 'pnpm' | 'yarn' | 'bun';
  locks: string[];
  /** Its other files and folders that change what an install gives. */
  settings: string[];
  frozen: string;
  /** What setup creates is never committed, so this leaves the lock file for an agent to write, where it can. */
  unlocked: string;
  /** Runs a script in each member of the workspace that has it. */
  inMembers?: (script: string) => string;
}

const NPM: NodeManager = {
  name: 'npm',
  locks: ['package-lock.json', 'npm-shrinkwrap.json'],
  settings: ['.npmrc'],
  frozen: 'npm ci',
  unlocked: 'npm install --no-save',
  inMembers: (script) => `npm run ${script} --workspaces --if-present`,
};

const PNPM: NodeManager = {
  name: 'pnpm',
  locks: ['pnpm-lock.yaml'],
  settings: ['pnpm-workspace.yaml', '.npmrc', '.pnpmfile.*', 'patches'],
  frozen: 'pnpm install --frozen-lockfile',
  unlocked: 'pnpm install --no-lockfile',
  inMembers: (script) => `pnpm --recursive --if-present run ${script}`,
};

// Its `workspaces run` fails in a member that lacks the script.
const YARN_1: NodeManager = {
  name: 'yarn',
  locks: ['yarn.lock'],
  settings: ['.yarnrc', '.npmrc', '.yarn'],
  frozen: 'yarn install --frozen-lockfile',
  unlocked: 'yarn install --no-lockfile',
};

const YARN_2: NodeManager = {
  name: 'yarn',
  locks: ['yarn.lock'],
  settings: ['.yarnrc.yml', '.yarn'],
  frozen: 'yarn install --immutable',
  // With CI=true it would refuse to write the lock file that it needs.
  unlocked: 'yarn install --no-immutable',
};

// Before version 4, `foreach` needs a plugin.
const YARN_4: NodeManager = {
  ...YARN_2,
  inMembers: (script) => `yarn workspaces foreach --all --topological-dev run ${script}`,
};

const BUN: NodeManager = {
  name: 'bun',
  locks: ['bun.lock', 'bun.lockb'],
  settings: ['bunfig.toml', '.npmrc', 'patches'],
  frozen: 'bun install --frozen-lockfile',
  unlocked: 'bun install --no-save',
  inMembers: (script) => `bun run --filter '*' ${script}`,
};

function yarnOf(folder: Folder, major: number): NodeManager {
  if (major >= 4) return YARN_4;
  if (major >= 1) return major === 1 ? YARN_1 : YARN_2;
  return folder.has('.yarnrc.yml') || /^__metadata:/m.test(folder.read('yarn.lock')) ? YARN_2 : YARN_1;
}

/** As `name@version`. */
function declaredIn(manifest: unknown): string {
  const [engine] = [valueAt(manifest, 'devEngines', 'packageManager')].flat();
  return textAt(manifest, 'packageManager') ?? `${textAt(engine, 'name') ?? ''}@${textAt(engine, 'version') ?? ''}`;
}

/** What the manifest declares wins over a lock file, which may be left over from another manager. */
export function managerOf(folder: Folder, manifest: unknown): NodeManager {
  const [, declared, major] = /^(\w+)(?:@\D*(\d+))?/.exec(declaredIn(manifest)) ?? [];
  const yarn = yarnOf(folder, declared === 'yarn' ? Number(major ?? 0) : 0);
  const managers = [PNPM, yarn, BUN, NPM];
  const ownFiles: [string, NodeManager][] = [
    ['.yarnrc.yml', yarn],
    ['.yarnrc', yarn],
    ['bunfig.toml', BUN],
  ];
  return (
    managers.find(({ name }) => name === declared) ??
    (folder.has('pnpm-workspace.yaml') ? PNPM : undefined) ??
    managers.find(({ locks }) => locks.some((lock) => folder.has(lock))) ??
    ownFiles.find(([name]) => folder.has(name))?.[1] ??
    NPM
  );
}
