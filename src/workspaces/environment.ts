// The variables of a job in a workspace. One that led into the user's checkout would have a check test the files there.
import { existsSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import type { RunRefs } from '../git/git';
import { stateDir } from '../os/paths';
import { expandVariables, type Move, repoint } from '../text/variables';
import { activeEnvironments, importsFrom } from './python';

type Env = Record<string, string>;
type Checkout = Pick<RunRefs, 'root' | 'gitDir'>;

export interface Redirected {
  env: Env;
  /** The names of the variables that now lead into the workspace, and of those that lost a value. */
  pointed: string[];
  dropped: string[];
}

/** Tools fail when one of these names a folder that is not there, and have a default for when it is unset. */
const MUST_EXIST = /^(VIRTUAL_ENV|CONDA_PREFIX|PYTHONHOME|JAVA_HOME|GOROOT|TMPDIR|TMP|TEMP|OLDPWD)$/;
/** Where builds put what they make. A folder that is shared with the checkout holds what was made from its files. */
const BUILD_FOLDER = /^(CARGO_(BUILD_)?TARGET_DIR|UV_PROJECT_ENVIRONMENT)$/;
/** Through a folder above the checkout, the checkout itself can be imported as a package. */
const IMPORT_PATH = /^(PYTHONPATH|NODE_PATH)$/;
/** Shells and npm set these for every command, so that they lead into the checkout is no news. */
const BOOKKEEPING = /^(PWD|OLDPWD|_|INIT_CWD|npm_\w+|PNPM_SCRIPT_SRC_DIR|DIRENV_\w+)$/;

/** With its links resolved, as far as it exists. */
function realPath(path: string): string {
  let existing = path;
  while (!existsSync(existing)) existing = dirname(existing);
  return join(realpathSync.native(existing), relative(existing, path));
}

const isUnder = (folder: string, path: string): boolean => path === folder || path.startsWith(`${folder}/`);

/** The checkout, and the main one if it is a linked worktree, by each name that the shell may know them under. */
export function checkoutFolders({ root, gitDir }: Checkout, { PWD }: NodeJS.ProcessEnv): string[] {
  const folders = [root, ...(basename(gitDir) === '.git' ? [dirname(gitDir)] : [])].map(realPath);
  const viaPwd = PWD && isAbsolute(PWD) ? join(PWD, relative(realPath(PWD), realPath(root))) : root;
  const aliases = [root, viaPwd].filter((alias) => folders.includes(realPath(alias)));
  return [...new Set([...folders, ...aliases])].filter((folder) => folder !== '/');
}

/** A whole path is judged by where it really leads. Other text, such as flags or a URL, is judged by its spelling. */
function repointEntry(entry: string, move: Move): string {
  if (!isAbsolute(entry) || /[\s,;][-/]/.test(entry)) return repoint(entry, move);
  const inside = [entry, realPath(entry)].find((path) => move.from.some((folder) => isUnder(folder, path)));
  return inside === undefined || repoint(inside, move) === inside ? entry : repoint(inside, move);
}

const repointValue = (value: string, move: Move): string =>
  value
    .split(/:(?!\/\/)/)
    .map((entry) => repointEntry(entry, move))
    .join(delimiter);

/** A Python environment that is kept elsewhere still imports the checkout, if the project is installed in it. */
function deactivate(env: Env, folders: string[]): Env {
  const outside = activeEnvironments(env).filter((prefix) => !folders.some((one) => isUnder(one, realPath(prefix))));
  const leaking = outside.filter((prefix) => importsFrom(prefix, folders));
  if (leaking.length === 0) return env;
  const path = env.PATH?.split(delimiter).filter((entry) => !leaking.includes(dirname(entry)));
  const kept = Object.entries(env).filter(([, value]) => !leaking.includes(join(value, '.')));
  return { ...Object.fromEntries(kept), ...(path && { PATH: path.join(delimiter) }) };
}

/** Without what leads to the checkout's code from outside it. */
function withoutDetours(name: string, value: string | undefined, folders: string[]): string | undefined {
  const isOutside = (path: string): boolean => isAbsolute(path) && !folders.some((one) => isUnder(one, realPath(path)));
  if (!value) return value;
  if (BUILD_FOLDER.test(name)) return isOutside(value) ? undefined : value;
  if (!IMPORT_PATH.test(name)) return value;
  const isAbove = (path: string): boolean => isOutside(path) && folders.some((one) => isUnder(realPath(path), one));
  const entries = value.split(delimiter).filter((entry) => !isAbove(entry));
  return entries.length > 0 ? entries.join(delimiter) : undefined;
}

/** Points each variable that leads into the checkout at the same place in the workspace, or drops it. */
export function redirect(shell: Env, checkout: Checkout, workspace: string): Redirected {
  const from = checkoutFolders(checkout, shell);
  // A checkout may hold the home folder, as one of dotfiles does, or the state folder. Neither is the project's.
  const except = [shell.HOME, stateDir()].filter(
    (folder): folder is string => folder !== undefined && from.some((one) => isUnder(one, folder)),
  );
  const deactivated = deactivate(shell, from);
  const result: Redirected = { env: {}, pointed: [], dropped: [] };
  for (const [name, before] of Object.entries(shell)) {
    const value = withoutDetours(name, deactivated[name], from);
    const after = value && repointValue(value, { from, to: workspace, except });
    const isKept = after !== undefined && (after === value || !MUST_EXIST.test(name) || existsSync(after));
    if (isKept) result.env[name] = after;
    if (after === before || BOOKKEEPING.test(name)) continue;
    (isKept && value === before ? result.pointed : result.dropped).push(name);
  }
  result.env.PWD = workspace;
  return result;
}

/** `defaults` override the shell, and `configured`, which is the graph's `workspace.env`, overrides both. */
export function environmentIn(
  workspace: string,
  { shell, checkout, configured = {} }: { shell: Env; checkout: Checkout; configured?: Env },
  defaults: Env = {},
): Env {
  const env = { ...redirect(shell, checkout, workspace).env, ...defaults };
  const expanded = Object.entries(configured).map(([name, value]) => [name, expandVariables(value, env)] as const);
  return { ...env, ...Object.fromEntries(expanded) };
}
