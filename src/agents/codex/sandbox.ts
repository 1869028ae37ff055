// The folders that a writing call needs beside those that Codex's sandbox gives it.
import { existsSync, lstatSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { findProgram } from '../../os/programs';
import type { AgentInvocation, Env } from '../adapter';
import { homeOf } from '../settings';

/** Codex makes these read-only inside the workspace, whether or not they exist. */
const PROTECTED = ['.git', '.codex', '.agents', '.aws'];

/** Where each program keeps what it downloads or builds. Folders on PATH, such as `~/.cargo/bin`, stay read-only. */
function cachesOf(env: Env): Record<string, (string | undefined)[]> {
  const home = (path: string): string => join(homeOf(env), path);
  const under = (folder: string, ...names: string[]): string[] => names.map((name) => join(folder, name));
  const isMac = process.platform === 'darwin';
  const data = env.XDG_DATA_HOME || home('.local/share');
  return {
    // Most tools use these, and every machine has a shell.
    sh: [env.XDG_CACHE_HOME || home('.cache'), isMac ? home('Library/Caches') : undefined],
    npm: [env.npm_config_cache || env.NPM_CONFIG_CACHE || home('.npm'), env.COREPACK_HOME],
    pnpm: under(env.PNPM_HOME || (isMac ? home('Library/pnpm') : join(data, 'pnpm')), 'store'),
    yarn: [env.YARN_CACHE_FOLDER, home('.yarn/berry')],
    bun: [env.BUN_INSTALL_CACHE_DIR || home('.bun/install/cache')],
    deno: [env.DENO_DIR],
    uv: [env.UV_CACHE_DIR],
    python3: [env.PIP_CACHE_DIR, env.POETRY_CACHE_DIR, env.PRE_COMMIT_HOME],
    go: [env.GOCACHE, env.GOMODCACHE, join(env.GOPATH?.split(':')[0] || home('go'), 'pkg')],
    cargo: under(env.CARGO_HOME || home('.cargo'), 'registry', 'git'),
    java: [env.GRADLE_USER_HOME || home('.gradle'), home('.m2/repository'), home('.m2/wrapper')],
    dotnet: [env.NUGET_PACKAGES || home('.nuget/packages')],
  };
}

/** The sandbox passes over a folder that does not exist, so these must be made first. */
export function writableFolders({ cwd, env }: AgentInvocation): string[] {
  const caches = Object.entries(cachesOf(env)).flatMap(([program, folders]) =>
    folders
      .filter((folder): folder is string => folder !== undefined && isAbsolute(folder))
      .filter((folder) => existsSync(folder) || findProgram(program, cwd, env.PATH)),
  );
  // The sandbox fails to start on a file, and would follow a link out of the workspace.
  const own = PROTECTED.map((name) => join(cwd, name)).filter(
    (path) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true,
  );
  return [...own, ...caches];
}
