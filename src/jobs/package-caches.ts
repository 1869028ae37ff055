// Where package managers and compilers keep what they download or build.
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

type Env = Record<string, string>;

/** Folders that many programs share, or that hold logins beside their caches. */
export interface SharedFolders {
  cache: string;
  gradle: string;
}

export function sharedFolders(env: Env): SharedFolders {
  const home = env.HOME || homedir();
  return { cache: env.XDG_CACHE_HOME || join(home, '.cache'), gradle: env.GRADLE_USER_HOME || join(home, '.gradle') };
}

export const pnpmStore = ({ PNPM_HOME, XDG_DATA_HOME, HOME }: Env): string => {
  const home = HOME || homedir();
  const usual = process.platform === 'darwin' ? join(home, 'Library') : XDG_DATA_HOME || join(home, '.local/share');
  return join(PNPM_HOME || join(usual, 'pnpm'), 'store');
};

/** By program, less those in the shared folders. Folders on PATH, such as `~/.cargo/bin`, are no caches. */
export function packageCaches(env: Env): [program: string, folder: string][] {
  const home = (path: string): string => join(env.HOME || homedir(), path);
  const caches: Record<string, (string | undefined)[]> = {
    npm: [env.npm_config_cache || env.NPM_CONFIG_CACHE || home('.npm'), env.COREPACK_HOME],
    pnpm: [pnpmStore(env)],
    yarn: [env.YARN_CACHE_FOLDER, home('.yarn/berry')],
    bun: [env.BUN_INSTALL_CACHE_DIR || home('.bun/install/cache')],
    deno: [env.DENO_DIR],
    uv: [env.UV_CACHE_DIR],
    python3: [env.PIP_CACHE_DIR, env.POETRY_CACHE_DIR, env.PRE_COMMIT_HOME],
    go: [env.GOCACHE, env.GOMODCACHE, join(env.GOPATH?.split(':')[0] || home('go'), 'pkg')],
    cargo: ['registry', 'git'].map((name) => join(env.CARGO_HOME || home('.cargo'), name)),
    java: [home('.m2/repository'), home('.m2/wrapper')],
    dotnet: [env.NUGET_PACKAGES || home('.nuget/packages')],
  };
  return Object.entries(caches).flatMap(([program, folders]) =>
    folders.flatMap((folder): [string, string][] => (folder && isAbsolute(folder) ? [[program, folder]] : [])),
  );
}
