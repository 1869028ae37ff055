// The programs and caches that a sandbox shows. They are found from the user's own shell, never from a graph's variables.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { isUnder } from '../../policy/sandbox/settings';
import { packageCaches, pnpmStore, sharedFolders } from '../package-caches';
import { followLinks } from './layout';
import type { Env } from './model';

/** Not /var or /run, where services keep their sockets: a read-only mount does not keep a job from connecting to one. */
export const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt', '/sys'],
  ...['/snap', '/nix/store', '/gnu/store', '/var/cache/fontconfig', '/var/lib/ca-certificates', '/var/lib/dpkg'],
];

/** What version managers and installers keep in the home folder, with the variable that moves each. */
const INSTALLED: [path: string, variable?: string][] = [
  ['.nvm', 'NVM_DIR'],
  ['.volta', 'VOLTA_HOME'],
  ['.local/share/fnm', 'FNM_DIR'],
  ['.nodenv', 'NODENV_ROOT'],
  ['.rustup', 'RUSTUP_HOME'],
  ['.pyenv', 'PYENV_ROOT'],
  ['.local/share/uv/python', 'UV_PYTHON_INSTALL_DIR'],
  ['.rbenv', 'RBENV_ROOT'],
  ['.goenv', 'GOENV_ROOT'],
  ['.sdkman/candidates', 'SDKMAN_CANDIDATES_DIR'],
  ['.asdf', 'ASDF_DATA_DIR'],
  ['.tool-versions'],
  ['.local/share/mise', 'MISE_DATA_DIR'],
  ['.config/mise', 'MISE_CONFIG_DIR'],
];
const NAMED_BY =
  /^(JAVA_HOME|GOROOT|DOTNET_ROOT|ANDROID_HOME|VIRTUAL_ENV|CONDA_PREFIX|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|PIP_CERT|GIT_SSL_CAINFO|\w+_CA_BUNDLE)$/;

/** The rest of these folders may hold logins, as `~/.cache/huggingface` and `gradle.properties` do. */
const IN_SHARED_FOLDERS = {
  cache: [
    ...['node/corepack', 'node-gyp', 'pnpm', 'yarn', 'deno', 'ms-playwright', 'Cypress', 'puppeteer'],
    ...['pip', 'uv', 'pypoetry/cache', 'pypoetry/artifacts', 'pre-commit', 'go-build', 'composer'],
  ],
  gradle: ['caches', 'wrapper', 'jdks'],
};

const LIBRARIES = ['lib', 'lib64', 'libexec', 'pyvenv.cfg'];

/** Whether a folder holds more of the user's than a program, as the home folder does. */
export type IsPersonal = (folder: string) => boolean;

const isInProject = (folder: string, isPersonal: IsPersonal): boolean =>
  !isPersonal(folder) && (existsSync(join(folder, '.git')) || isInProject(dirname(folder), isPersonal));

/** A program, or a folder of programs, with what it needs beside it. */
export function installationOf(path: string, isPersonal: IsPersonal): string[] {
  const { real } = followLinks(path);
  const found = statSync(real, { throwIfNoEntry: false });
  if (!found || isPersonal(real)) return [];
  const packages = /^.*?\/node_modules(?=\/|$)/.exec(real)?.[0];
  if (packages) return [path, packages];
  const programs = found.isDirectory() ? real : dirname(real);
  const prefix = dirname(programs);
  const libraries = LIBRARIES.map((name) => join(prefix, name)).filter(existsSync);
  if (!/^s?bin$/.test(basename(programs)) || libraries.length === 0) return [path];
  // A project on PATH has its own secrets.
  return isPersonal(prefix) || isInProject(prefix, isPersonal) ? [path, ...libraries] : [path, prefix];
}

/** The links directly in a folder. */
export function linksIn(folder: string): string[] {
  try {
    const links = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
    return links.map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

/** `isOwn` are the folders that jobs write or that hold the project, whose programs a job finds in its workspace. */
export function toolchainsOf(shell: Env, home: string, isPersonal: IsPersonal, isOwn: IsPersonal): string[] {
  const isUsable = (path: string): boolean => isAbsolute(path) && !isOwn(path);
  const isSystem = (path: string): boolean => SYSTEM.some((folder) => isUnder(folder, path));
  const onPath = [...new Set((shell.PATH ?? '').split(delimiter))].filter(isUsable);
  // An installer links a program onto PATH from wherever it keeps it. The system's own links are many, and lead nowhere else.
  const linked = onPath.filter((folder) => !/^(\/usr)?\/s?bin$/.test(folder)).flatMap(linksIn);
  const elsewhere = linked.filter((link) => {
    const { real } = followLinks(link);
    return !isSystem(real) && dirname(real) !== dirname(link);
  });
  const named = [
    ...INSTALLED.map(([path, variable = '']) => shell[variable] || join(home, path)),
    ...Object.entries(shell).flatMap(([name, value]) => (NAMED_BY.test(name) ? value : [])),
  ];
  return [
    ...[...onPath, ...elsewhere].flatMap((path) => installationOf(path, isPersonal)),
    ...named.filter((path) => isUsable(path) && !isPersonal(followLinks(path).real)),
  ];
}

/** Where a setup may install a tool for the user, as `go install` and `pip install --user` do. */
export const installFolders = (shell: Env, home: string): string[] => [
  ...['.local/bin', '.local/lib', '.bun/bin', '.deno/bin'].map((path) => join(home, path)),
  shell.GOBIN || join(shell.GOPATH?.split(delimiter)[0] || join(home, 'go'), 'bin'),
  join(shell.CARGO_HOME || join(home, '.cargo'), 'bin'),
  dirname(pnpmStore(shell)),
];

export function cachesOf(shell: Env): string[] {
  const { cache, gradle } = sharedFolders(shell);
  return [
    ...packageCaches(shell).map(([, folder]) => folder),
    ...IN_SHARED_FOLDERS.cache.map((name) => join(cache, name)),
    ...IN_SHARED_FOLDERS.gradle.map((name) => join(gradle, name)),
  ];
}

/** Folders that a variable has moved out of the home folder, and that programs expect to write. */
export const movedFolders = (shell: Env): string[] =>
  Object.entries(shell).flatMap(([name, value]) =>
    /^(XDG_(CACHE|CONFIG|DATA|STATE)_HOME|CARGO_HOME|GRADLE_USER_HOME)$/.test(name) && isAbsolute(value) ? value : [],
  );
