// Helpers for checking an agent's login and settings.
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import type { Diagnosis } from '../policy/diagnosis';
import type { Env } from './adapter';

export const billedTo = (whom: string): Diagnosis => ({ subject: 'login', level: 'ok', detail: `Billed to ${whom}.` });

export const homeOf = (env: Env): string => env.HOME || homedir();

/** Empty if it can't be read: the agent will say so itself, in its own words. */
export const readSettings = (file: string): Promise<string> =>
  readFile(file).then(
    (bytes) => new TextDecoder().decode(bytes),
    () => '',
  );

/** The values that `args` give an option, as `--name value` or `--name=value`. */
export const optionValues = (args: string[], ...names: string[]): string[] =>
  args.flatMap((arg, index) => {
    if (names.includes(arg)) return args.slice(index + 1, index + 2);
    return names.some((name) => arg.startsWith(`${name}=`)) ? [arg.slice(arg.indexOf('=') + 1)] : [];
  });
