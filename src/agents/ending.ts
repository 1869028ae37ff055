// The one classification of how a call ended.
import type { CallEnding, AgentFailure } from '../policy/endings';
import type { ReportOf, Role } from '../policy/reports';
import { head, tail } from '../text/excerpt';
import type { Redact } from '../text/redact';
import type { JobEnd } from '../jobs/job';
import type { Access, Reading } from './adapter';
import { parseReport } from './report';

const DETAIL_LIMIT = 1000;

interface Evidence<R extends Role> {
  role: R;
  access: Access;
  end: JobEnd;
  stderr: string;
  reading: Reading;
  /** An ending goes into the run's history, and an agent may repeat what is in its environment. */
  redact: Redact;
}

export function endingOf<R extends Role>(evidence: Evidence<R>): CallEnding<ReportOf<R>> {
  const ending = classify(evidence);
  return ending.kind === 'finished'
    ? ending
    : { ...ending, detail: head(evidence.redact(ending.detail), DETAIL_LIMIT) };
}

function classify<R extends Role>(evidence: Evidence<R>): CallEnding<ReportOf<R>> {
  const { role, access, end, reading, redact } = evidence;
  const stderr = redact(evidence.stderr);
  // An agent whose edits were all refused still exits 0, and may well claim to be done.
  if (access === 'write' && reading.editsDenied) return { kind: 'writes_denied', detail: reading.editsDenied };
  const reported = reading.report === undefined ? undefined : parseReport(role, reading.report, redact);
  if (reported?.kind === 'finished') return reported;
  // What an agent prints as it is being ended, such as "aborted", is not the cause.
  if (end.kind !== 'exited') return interruption(end, stderr);
  if (reading.mishap) return reading.mishap;
  if (end.code !== 0) return died(`exited with code ${end.code}`, stderr);
  return reported ?? { kind: 'invalid_report', detail: 'The agent ended without a report.' };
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
  const lastWords = tail(stderr.trim(), DETAIL_LIMIT - 100);
  return { kind: 'died', detail: `The agent ${how}${lastWords ? `: ${lastWords}` : '.'}` };
}
