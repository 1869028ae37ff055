import type { AgentName, AgentSpec } from '../graph/model';
import { findProgram } from '../os/programs';
import { shellWord } from '../text/escape';
import { acp } from './acp/adapter';
import type { Adapter, Capabilities, Env } from './adapter';
import { claude } from './claude/adapter';
import { codex } from './codex/adapter';
import { command } from './command';
import { gemini } from './gemini';
import { opencode } from './opencode';

export interface Place {
  cwd: string;
  env: Env;
}

/** In the order in which a default is looked for. */
export const ADAPTERS: Record<AgentName, Adapter> = { claude, codex, gemini, opencode, acp, command };

export const capabilities = (name: AgentName): Capabilities => ADAPTERS[name].capabilities;

export const defaultAgent = (env: Record<string, string | undefined>): AgentName | undefined =>
  (Object.keys(ADAPTERS) as AgentName[]).find((name) => {
    const { program } = ADAPTERS[name];
    return program && findProgram(program.name, process.cwd(), env.PATH);
  });

function wordsOf({ use, command }: AgentSpec): string[] {
  const { program } = ADAPTERS[use];
  return command ?? (program ? [program.name] : []);
}

/** The command, if it was written as one string. */
const scriptOf = ([shell, flag, script, ...rest]: string[]): string | undefined =>
  shell === 'sh' && flag === '-c' && rest.length === 0 ? script : undefined;

/** Empty if the agent has no usual program and none is given. */
export function commandOf(spec: AgentSpec): string[] {
  const script = scriptOf(wordsOf(spec));
  // A command that was written as one string would never see the arguments that follow it.
  const takesArguments = ADAPTERS[spec.use].program !== undefined || Boolean(spec.args?.length);
  return script !== undefined && takesArguments ? ['sh', '-c', `${script.trimEnd()} "$@"`, 'sh'] : wordsOf(spec);
}

/** A script's first command, after any variables that it sets. */
const FIRST_COMMAND = /(?<=^\s*(?:\w+=[^\s'"]*\s+)*(?:exec\s+)?)(?!exec\s)[\w.+-]+(?=\s|$)/;

/** An agent may be installed in the checkout, which is not on a job's PATH. It is then named by its full path. */
export function withProgramFound(spec: AgentSpec, ...places: [shell: Place, job: Place]): AgentSpec {
  const found = (name: string): string | undefined => {
    const [inShell, inJob] = places.map(({ cwd, env }) => findProgram(name, cwd, spec.env?.PATH ?? env.PATH));
    return name.includes('/') || inShell === inJob ? undefined : inShell;
  };
  const [program = '', ...rest] = wordsOf(spec);
  const script = scriptOf(wordsOf(spec))?.replace(FIRST_COMMAND, (name) => shellWord(found(name) ?? name));
  return { ...spec, command: script === undefined ? [found(program) ?? program, ...rest] : ['sh', '-c', script] };
}
