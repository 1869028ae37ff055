// Helpers for checking an agent's login and settings.
import { existsSync, readdirSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Diagnosis } from '../policy/diagnosis';
import type { Env } from './adapter';

export const billedTo = (whom: string): Diagnosis => ({ subject: 'login', level: 'ok', detail: `Billed to ${whom}.` });

export const homeOf = (env: Env): string => env.HOME || homedir();

/** Empty if it can't be read: the agent will say so itself, in its own words. */
export async function readSettings(file: string): Promise<string> {
  try {
    // A job may have left a pipe or a device under this name.
    return (await stat(file)).isFile() ? new TextDecoder().decode(await readFile(file)) : '';
  } catch {
    return '';
  }
}

/** The entries of an agent's folder that have these names, and its instructions and scripts. */
export const settingsIn = (folder: string, names: RegExp): string[] =>
  (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => names.test(name) || /\.(md|sh|py|[cm]?js)$/.test(name))
    .map((name) => join(folder, name));

/** The values that `args` give an option, as `--name value` or `--name=value`. */
export const optionValues = (args: string[], ...names: string[]): string[] =>
  args.flatMap((arg, index) => {
    if (names.includes(arg)) return args.slice(index + 1, index + 2);
    return names.some((name) => arg.startsWith(`${name}=`)) ? [arg.slice(arg.indexOf('=') + 1)] : [];
  });
