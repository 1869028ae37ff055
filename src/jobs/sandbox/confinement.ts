// All that one job may see: the system and the toolchains, what the settings open, and what the job itself needs.
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { unique } from '../../graph/collections';
import { hashOf } from '../../os/hash';
import { cacheDir, configFile, packageFile, stateDir } from '../../os/paths';
import { findProgram } from '../../os/programs';
import { endpointOf, isLoopbackName } from '../../policy/sandbox/network';
import { expandHome, isUnder, type Sandbox } from '../../policy/sandbox/settings';
import { PROXY_VARIABLE, withoutSecrets } from '../../policy/sandbox/variables';
import { pnpmStore } from '../package-caches';
import { followLinks } from './layout';
import type { Closed, Confinement, Env, Mount } from './model';
import { cachesOf, installationOf, installFolders, linksIn, movedFolders, SYSTEM, toolchainsOf } from './toolchains';

/** What all jobs in one workspace have in common. */
export interface SandboxSite {
  sandbox: Sandbox;
  /** The user's variables, secrets included. */
  shell: Env;
  workspace: string;
  /** A folder beside the workspace, for its jobs' home folder and caches. */
  store: string;
  /** The user's checkouts and git folders, and what a workspace borrows from those. */
  hidden: string[];
  borrowed: string[];
  closed: Closed;
}

export interface Needs {
  access: 'write' | 'read';
  /** For a check, which must leave nothing to the next one. */
  dropsWrites?: boolean;
  read?: string[];
  write?: string[];
  /** Each is shown with its installation. */
  programs?: string[];
  /** Folders that start empty, last as long as the workspace, and are seen by no other `owner`. */
  state?: { owner: string; folders: string[] };
  /** Files and folders of settings. Those that link to others, as dotfiles often do, bring these along. */
  settings?: string[];
  files?: Record<string, string>;
  /** Hosts and URLs. */
  provider?: string[];
}

export const findBubblewrap = (shell: NodeJS.ProcessEnv): string | undefined => findProgram('bwrap', '/', shell.PATH);

const realOf = (path: string): string => followLinks(path).real;
const mounts = (kind: 'read' | 'write' | 'hidden' | 'temporary', paths: string[] = []): Mount[] =>
  unique(paths).map((path) => ({ kind, path }));

/** execgraph's own folders: no setting opens them. */
export const ownFolders = (shell: NodeJS.ProcessEnv): string[] => [stateDir(), dirname(configFile(shell)), cacheDir()];

/** Its helpers run inside. Node finds their packages in the outermost `node_modules`, or else beside them. */
function ownPrograms(): string[] {
  const installed = /^.*?\/node_modules(?=\/)/.exec(packageFile('dist'))?.[0];
  return installed ? [installed] : ['dist', 'package.json', 'node_modules'].map(packageFile);
}

function mountsOf({ sandbox, shell, workspace, store, hidden, borrowed }: SandboxSite, needs: Needs): Mount[] {
  const home = shell.HOME || homedir();
  const within = (folders: string[]): ((path: string) => boolean) => {
    const real = folders.map(realOf);
    return (path) => real.some((one) => isUnder(one, realOf(path)));
  };
  const opened = (paths: string[]): string[] =>
    paths.map((path) => expandHome(path, home)).filter((path) => !within(ownFolders(shell))(path));
  const [read, write] = [opened(sandbox.read), opened(sandbox.write).filter((path) => !within(hidden)(path))];
  const isWritable = within(write);
  const personal = [home, join(home, '.local/share'), join(home, '.config'), '/tmp', stateDir(), ...hidden].map(realOf);
  const isPersonal = (folder: string): boolean => personal.some((one) => isUnder(folder, one));
  // A checkout of dotfiles may hold the home folder, and so the toolchains.
  const isOwn = within([stateDir(), ...hidden.filter((folder) => !isUnder(realOf(folder), realOf(home)))]);
  const stored = (kind: 'private' | 'cache', paths: string[], owner = ''): Mount[] =>
    unique(paths).map((path) => ({ kind, path, store: join(store, hashOf([owner, kind, path])) }));
  const isFree = (path: string): boolean => !isOwn(path) && !isWritable(path);
  const settings = (needs.settings ?? []).flatMap((path) => [path, ...linksIn(path)]);
  const toolchains = toolchainsOf(shell, home, isPersonal, isOwn).filter((path) => !isWritable(path));
  const shown = new Set(toolchains.map(realOf));
  const programs = [process.execPath, ...(needs.programs ?? [])].flatMap((path) => installationOf(path, isPersonal));
  return [
    ...mounts('read', SYSTEM),
    ...mounts('hidden', [...hidden, ...ownFolders(shell)]),
    ...mounts(
      'temporary',
      ['/tmp', '/var/tmp', '/run', shell.TMPDIR ?? '', shell.XDG_RUNTIME_DIR ?? ''].filter(isAbsolute),
    ),
    ...[
      ...mounts('read', [...toolchains, ...[...programs, ...ownPrograms()].filter((path) => !isWritable(path))]),
      ...stored(
        'cache',
        installFolders(shell, home).filter((path) => shown.has(realOf(path))),
      ),
    ].map((mount): Mount => ({ ...mount, isToolchain: true })),
    ...stored('private', [home, ...movedFolders(shell).filter((path) => isFree(path) && !within([home])(path))]),
    ...stored('cache', cachesOf(shell).filter(isFree)),
    ...mounts('read', read),
    ...mounts('write', write),
    ...stored('private', needs.state?.folders ?? [], needs.state?.owner),
    ...mounts('read', [...borrowed, ...settings.filter((path) => !isPersonal(realOf(path))), ...(needs.read ?? [])]),
    ...mounts('write', needs.write),
    { kind: needs.access, path: workspace },
  ];
}

/** The workspace and the home folder are separate mounts. pnpm would therefore put its store among the project's files. */
function pnpmSettings({ shell }: SandboxSite, all: Mount[]): Record<string, string> {
  const file = join(shell.XDG_CONFIG_HOME || join(shell.HOME || homedir(), '.config'), 'pnpm/rc');
  const isUsers = all.some(({ kind, path }) => (kind === 'read' || kind === 'write') && isUnder(path, file));
  return isUsers || !findProgram('pnpm', '/', shell.PATH) ? {} : { [file]: `store-dir=${pnpmStore(shell)}\n` };
}

export function confinementOf(site: SandboxSite, needs: Needs): Confinement {
  const { sandbox, shell, closed } = site;
  const urls = (needs.provider ?? []).filter((one) => one.includes('://')).flatMap((url) => endpointOf(url) ?? []);
  const provider = [
    ...(needs.provider ?? []).filter((one) => !one.includes('://')),
    ...urls.filter(({ host }) => !isLoopbackName(host)).map(({ host, port }) => `${host}:${port}`),
  ];
  const ports = unique([...sandbox.ports, ...urls.filter(({ host }) => isLoopbackName(host)).map(({ port }) => port)]);
  const all = mountsOf(site, needs);
  return {
    sandbox,
    bubblewrap: findBubblewrap(shell),
    mounts: all,
    untrusted: [stateDir(), site.workspace, site.store],
    dropsWrites: needs.dropsWrites ?? false,
    files: { ...pnpmSettings(site, all), ...needs.files },
    network: { lists: [sandbox.network, ...(sandbox.demand ? [sandbox.demand.network] : [])], provider, ports },
    closed,
    upstream: Object.fromEntries(Object.entries(shell).filter(([name]) => PROXY_VARIABLE.test(name))),
    withheld: withoutSecrets(shell, sandbox.env).withheld,
  };
}
