// The agents' own settings files, which preflight looks into.
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import type { Env } from './adapter';

export const homeOf = (env: Env): string => env.HOME || homedir();

/** Empty if it can't be read: the agent will say so itself, in its own words. */
export const readSettings = (file: string): Promise<string> =>
  readFile(file).then(
    (bytes) => new TextDecoder().decode(bytes),
    () => '',
  );
