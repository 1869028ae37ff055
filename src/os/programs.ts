// Finding a program on PATH, and running it briefly to ask it something.
import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export const PROBE_TIMEOUT_MS = 60_000;

export function findProgram(name: string, cwd: string, path = ''): string | undefined {
  const folders = name.includes('/') ? [''] : path.split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isProgram);
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export interface Probe {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export function probe(
  { command: [program = '', ...leading], cwd, env }: { command: string[]; cwd: string; env: NodeJS.ProcessEnv },
  ...args: string[]
): Promise<Probe> {
  return new Promise((settle) => {
    const options = { cwd, env, timeout: PROBE_TIMEOUT_MS };
    const child = execFile(program, [...leading, ...args], options, (error, stdout, stderr) =>
      settle({ ok: !error, stdout, stderr }),
    );
    child.stdin?.end();
  });
}
