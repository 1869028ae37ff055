import { stripVTControlCharacters } from 'node:util';
import type { AgentName } from '../graph/model';
import { readJobRecord } from '../jobs/folder';
import { jobRedactor } from '../jobs/output';
import type { Job } from '../policy/jobs';
import { isObject, tryParseJson } from '../text/json';
import { ADAPTERS } from './registry';

/** What an agent says, runs and edits, from one line of its stdout. The caller makes the lines safe for a terminal. */
export function readableLines(agent: string, line: string, cwd?: string): string[] {
  const adapter = Object.hasOwn(ADAPTERS, agent) ? ADAPTERS[agent as AgentName] : undefined;
  if (!adapter?.narrate) return [line];
  // Agents name files by their whole path, which would fill the line.
  const event = tryParseJson(cwd ? line.replaceAll(JSON.stringify(`${cwd}/`).slice(1, -1), '') : line);
  return isObject(event) ? adapter.narrate(event) : [line];
}

/** An event holds a command's output as JSON text. A colour code inside a secret would keep it from being redacted. */
function withoutColours(line: string): string {
  const event = line.includes('\\u001b') ? tryParseJson(line) : undefined;
  if (!isObject(event)) return line;
  return JSON.stringify(event, (_, value: unknown) =>
    typeof value === 'string' ? stripVTControlCharacters(value) : value,
  );
}

/** `readableLines` for one job, with its secrets redacted. */
export function narratorOf({ dir, label }: Job): (line: string) => string[] {
  const [redact, cwd] = [jobRedactor(dir), readJobRecord(dir, 'claim')?.cwd];
  return (line) => readableLines(label.agent ?? '', redact(withoutColours(line)), cwd);
}
