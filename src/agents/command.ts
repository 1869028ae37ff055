// Any program as an agent: the prompt on stdin, the report in a file.
import type { AgentFailure } from '../policy/endings';
import { amountAt, isObject, textAt, tryParseJson, valueAt } from '../text/json';
import type { Adapter } from './adapter';

const FAILURE_KINDS = ['limit', 'outage', 'no_login', 'no_credit'] as const;
const UNITS = ['usd', 'tokens'];
const ISO_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/i;

export const command: Adapter = {
  capabilities: { resumes: false, reportsUsd: false, reportsTokens: false },

  launch: ({ command, args, prompt, schema }) => ({
    argv: [...command, ...args],
    stdin: `${prompt}\n\nWrite your report as JSON to the file that the environment variable EXECGRAPH_REPORT names. Its schema:\n${schema}\n`,
  }),

  async read(output) {
    const report = await output.reportFile();
    if (report === undefined) {
      const done = output.role === 'implement' && output.end.kind === 'exited' && output.end.code === 0;
      return done ? { report: '{"status":"DONE"}' } : {};
    }
    const fields = tryParseJson(report);
    const usage = valueAt(fields, 'usage');
    const failure = usageError(usage) ?? failureIn(fields);
    const spent = { usd: amountAt(usage, 'usd'), tokens: amountAt(usage, 'tokens') };
    return failure ? { failure, spent } : { report, spent };
  },
};

const isAbsent = (value: unknown): boolean => value === undefined || value === null;

/** A cost that was quietly dropped would never count against the budget. */
function usageError(usage: unknown): AgentFailure | undefined {
  const isAmount = (unit: string): boolean =>
    isAbsent(valueAt(usage, unit)) || (UNITS.includes(unit) && amountAt(usage, unit) !== undefined);
  if (isAbsent(usage) || (isObject(usage) && Object.keys(usage).every(isAmount))) return undefined;
  return invalid('`usage` may hold only `usd` and `tokens`, as numbers');
}

function failureIn(fields: unknown): AgentFailure | undefined {
  const ending = textAt(fields, 'ending');
  if (ending === undefined) return undefined;
  const kind = FAILURE_KINDS.find((known) => known === ending.toLowerCase());
  if (!kind) return invalid(`\`ending\` must be one of ${FAILURE_KINDS.join(', ')}`);
  const detail = textAt(fields, 'detail') ?? `The agent reported ${kind}.`;
  if (kind !== 'limit' || isAbsent(valueAt(fields, 'resets_at'))) return { kind, detail };
  const time = textAt(fields, 'resets_at') ?? '';
  const resetsAt = ISO_TIME.test(time) && Date.parse(time);
  return resetsAt
    ? { kind, detail, resetsAt }
    : { kind, detail: `${detail} (Its \`resets_at\` is not an ISO 8601 time.)` };
}

const invalid = (rule: string): AgentFailure => ({ kind: 'invalid_report', detail: `The report's ${rule}.` });
