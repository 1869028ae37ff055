// If the `notify` command fails during a run, nobody hears of it. So it is checked beforehand, without being run.
import { jobEnvironment } from '../jobs/environment';
import { configFile } from '../os/paths';
import { probe } from '../os/programs';
import type { Diagnosis } from '../policy/diagnosis';
import { loadConfig } from '../store/config';
import { oneLine } from '../text/excerpt';

/** The first word, if it plainly names a program. */
const PROGRAM = /^(~\/)?[\p{L}\p{N}_./+-]+(?=[\s;&|<>]|$)/u;

async function problemWith(command: string, cwd: string): Promise<string | undefined> {
  const shell = { command: ['/bin/sh'], cwd, env: jobEnvironment(process.env) };
  const syntax = await probe(shell, '-n', '-c', command);
  if (!syntax.ok) return oneLine(syntax.stderr);
  const program = PROGRAM.exec(command)?.[0];
  if (program === undefined) return undefined;
  if (command[program.length] === '\u00a0') return `A no-break space follows ${program}, where a space is needed.`;
  const test = program.includes('/') ? `test -f ${program} && test -x ${program}` : `command -v ${program}`;
  return (await probe(shell, '-c', test)).ok ? undefined : `${program} is missing, or is not executable.`;
}

/** `written` is the graph's command, which outranks the config's. */
export async function diagnoseNotify(written: string | undefined, cwd: string): Promise<Diagnosis[]> {
  const command = written ?? (await loadConfig()).notify;
  if (command === undefined) return [];
  const [subject, place] = ['notify', written === undefined ? configFile() : 'the graph'];
  const problem = await problemWith(command, cwd);
  if (problem === undefined) return [{ subject, level: 'ok', detail: `Set in ${place}.` }];
  return [
    { subject, level: 'warning', detail: problem, fix: `Correct \`notify\` in ${place}, or no notice will come.` },
  ];
}
