// Classifies how a call ended, for every agent.
import type { JobEnd } from '../jobs/job';
import type { AgentFailure, CallEnding } from '../policy/endings';
import type { ImplementReport, ReportOf, Role } from '../policy/reports';
import { withoutAdvice } from '../policy/sandbox/refusals';
import { head, oneLine, shortList, tail } from '../text/excerpt';
import type { Redact } from '../text/redact';
import type { Access, Reading } from './adapter';
import { parseReport } from './report';

const DETAIL_LIMIT = 1000;
const REFUSAL_LIMIT = 150;

interface EndedCall<R extends Role> {
  role: R;
  access: Access;
  end: JobEnd;
  stderr: string;
  reading: Reading;
  /** Endings go into Temporal's history, and an agent may print secrets from its environment. */
  redact: Redact;
  sandboxRefusals?: string[];
}

export function endingOf<R extends Role>(call: EndedCall<R>): CallEnding<ReportOf<R>> {
  const ending = classify(call);
  const { sandboxRefusals = [] } = call;
  if (ending.kind === 'finished') return { ...ending, report: withSandboxRefusals(ending.report, sandboxRefusals) };
  return { ...ending, detail: [head(call.redact(ending.detail), DETAIL_LIMIT), ...sandboxRefusals].join('\n') };
}

/** They go where a person will read them: into the gate that the report leads to, or else among its concerns. */
function withSandboxRefusals<Report extends ReportOf<Role>>(report: Report, refusals: string[]): Report {
  if (refusals.length === 0 || !('concerns' in report)) return report;
  const after = (text = ''): string => [text, ...refusals].join('\n').trim();
  if (report.status === 'NEEDS_CONTEXT') return { ...report, question: after(report.question || report.summary) };
  if (report.status === 'BLOCKED' || report.status === 'PLAN_CONFLICT')
    return { ...report, advice: after(report.advice) };
  return {
    ...report,
    concerns: concernsAfter(
      refusals.map((refusal) => `Noted by execgraph: ${withoutAdvice(refusal)}`),
      report,
    ),
  };
}

function concernsAfter(noted: string[], report: ImplementReport): string[] {
  // With no list, such a report has its doubts in its summary, which these must not displace.
  const isInSummary = report.status === 'DONE_WITH_CONCERNS' && report.concerns.length === 0 && report.summary !== '';
  return [...noted, ...(isInSummary ? [report.summary] : report.concerns)];
}

function classify<R extends Role>(call: EndedCall<R>): CallEnding<ReportOf<R>> {
  const { role, access, end, reading, redact } = call;
  const stderr = redact(call.stderr);
  // An agent whose edits were all refused still exits 0, and may well claim to be done.
  if (access === 'write' && reading.editsDenied) return { kind: 'writes_denied', detail: reading.editsDenied };
  const reported = reading.report === undefined ? undefined : parseReport(role, reading.report, redact);
  if (reported?.kind === 'finished') return access === 'write' ? withRefusals(reported, call) : reported;
  // What an agent prints as it is being ended, such as "aborted", is not the cause.
  if (end.kind !== 'exited') return interruption(end, stderr);
  if (reading.failure) return reading.failure;
  if (end.code !== 0) return died(`exited with code ${end.code}`, stderr);
  return reported ?? { kind: 'invalid_report', detail: 'The agent ended without a report.' };
}

/** The agent may not mention that part of its work was refused. As a concern, it reaches reviewers and the report. */
function withRefusals<R extends Role>(
  ending: { kind: 'finished'; report: ReportOf<R> },
  { reading: { refused = [] }, redact }: EndedCall<R>,
): CallEnding<ReportOf<R>> {
  const { report } = ending;
  if (refused.length === 0 || !('concerns' in report)) return ending;
  const list = shortList(refused.map((what) => head(oneLine(redact(what)), REFUSAL_LIMIT)));
  const concern = `Noted by execgraph: in one call, the agent was refused permission for ${list}.`;
  return { ...ending, report: { ...report, concerns: concernsAfter([concern], report) } };
}

function interruption(end: Exclude<JobEnd, { kind: 'exited' }>, stderr: string): AgentFailure {
  switch (end.kind) {
    case 'signalled':
      return died(`was ended by ${end.signal}`, stderr);
    case 'timed_out':
      return { kind: 'timed_out', detail: 'The agent ran past its `timeout`.' };
    case 'silent':
      return { kind: 'silent', detail: 'The agent printed nothing for longer than its `silence`.' };
    case 'stopped':
      return { kind: 'lost', detail: 'The agent was stopped.' };
    case 'lost':
      return { kind: 'lost', detail: 'The agent vanished with no exit status, as in a reboot.' };
    case 'unstartable':
      return { kind: 'no_program', detail: `The agent could not be started: ${end.reason}` };
  }
}

function died(how: string, stderr: string): AgentFailure {
  const stderrTail = tail(stderr.trim(), DETAIL_LIMIT - 100);
  return { kind: 'died', detail: `The agent ${how}${stderrTail ? `: ${stderrTail}` : '.'}` };
}
