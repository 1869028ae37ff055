import type { AgentName, AgentSpec } from '../graph/model';
import { findProgram } from '../os/programs';
import { acp } from './acp/adapter';
import type { Adapter, Capabilities } from './adapter';
import { claude } from './claude';
import { codex } from './codex';
import { command } from './command';
import { gemini } from './gemini';
import { opencode } from './opencode';

/** In the order in which a default is looked for. */
export const ADAPTERS: Record<AgentName, Adapter> = { claude, codex, gemini, opencode, acp, command };

export const capabilities = (name: AgentName): Capabilities => ADAPTERS[name].capabilities;

export const defaultAgent = (env: Record<string, string | undefined>): AgentName | undefined =>
  (Object.keys(ADAPTERS) as AgentName[]).find((name) => {
    const { program } = ADAPTERS[name];
    return program && findProgram(program.name, process.cwd(), env.PATH);
  });

/** Empty if the agent has no usual program and none is given. */
export function commandOf(spec: AgentSpec): string[] {
  const { program } = ADAPTERS[spec.use];
  const words = spec.command ?? (program ? [program.name] : []);
  const [shell, flag, script] = words;
  const isScript = words.length === 3 && shell === 'sh' && flag === '-c';
  // A command that was written as one string would never see the arguments that follow it.
  return isScript && (program || spec.args?.length) ? [shell, flag, `${script?.trimEnd()} "$@"`, shell] : words;
}
