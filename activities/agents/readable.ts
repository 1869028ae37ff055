import type { AgentName } from '../../src/graph/model';
import { isObject, parseJson } from './json';
import { ADAPTERS } from './registry';

/** What an agent says, runs and edits, from one line of its stdout. The caller makes the lines safe for a terminal. */
export function readableLines(agent: string, line: string): string[] {
  const adapter = Object.hasOwn(ADAPTERS, agent) ? ADAPTERS[agent as AgentName] : undefined;
  if (!adapter?.narrate) return [line];
  const event = parseJson(line);
  return isObject(event) ? adapter.narrate(event) : [line];
}
