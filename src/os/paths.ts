// Where things are kept on this machine.
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const userFolder = (variable: string, fallback: string, env = process.env): string =>
  join(env[variable] || join(env.HOME || homedir(), fallback), 'execgraph');

/** `EXECGRAPH_HOME`: the server's database, and each repository's runs, jobs and workspaces. */
export const stateDir = (): string =>
  resolve(process.env.EXECGRAPH_HOME || userFolder('XDG_STATE_HOME', '.local/state'));
export const cacheDir = (): string => userFolder('XDG_CACHE_HOME', '.cache');
export const configFile = (env = process.env): string =>
  join(userFolder('XDG_CONFIG_HOME', '.config', env), 'config.yaml');

/** A file of the installed package, such as `dist/supervisor.js`. */
export const packageFile = (path: string): string => join(dirname(require.resolve('execgraph/package.json')), path);
