// Any program as an agent: the prompt on stdin, the report in a file.
import type { Mishap } from '../../src/policy/endings';
import type { Adapter } from './adapter';
import { amountAt, at, parseJson, textAt } from './json';

const MISHAPS = ['limit', 'outage', 'no_login', 'no_credit'] as const;

export const command: Adapter = {
  capabilities: { resumes: false, reportsUsd: false, reportsTokens: false, takesBudget: false },

  launch: ({ command, args, prompt, schema }) => ({
    argv: [...command, ...args],
    stdin: `${prompt}\n\nWrite your report as JSON to the file that the environment variable EXECGRAPH_REPORT names. Fields that may be null can be left out. Its schema:\n${schema}\n`,
  }),

  async read(output) {
    const report = await output.reportFile();
    if (report === undefined) {
      const done = output.role === 'implement' && output.end.kind === 'exited' && output.end.code === 0;
      return done ? { report: '{"status":"DONE"}' } : {};
    }
    const fields = parseJson(report);
    const mishap = mishapIn(fields);
    const usd = amountAt(fields, 'usage', 'usd');
    const tokens = amountAt(fields, 'usage', 'tokens');
    return { ...(mishap ? { mishap } : { report }), spent: { usd, tokens } };
  },
};

function mishapIn(fields: unknown): Mishap | undefined {
  const ending = textAt(fields, 'ending');
  if (ending === undefined) return undefined;
  const kind = MISHAPS.find((known) => known === ending.toLowerCase());
  if (!kind) return invalid(`\`ending\` must be one of ${MISHAPS.join(', ')}`);
  const detail = textAt(fields, 'detail') ?? `The agent reported ${kind}.`;
  if (kind !== 'limit' || (at(fields, 'resets_at') ?? null) === null) return { kind, detail };
  const resetsAt = Date.parse(textAt(fields, 'resets_at') ?? '');
  return Number.isNaN(resetsAt) ? invalid('`resets_at` must be an ISO 8601 time') : { kind, detail, resetsAt };
}

const invalid = (rule: string): Mishap => ({ kind: 'invalid_report', detail: `The report's ${rule}.` });
