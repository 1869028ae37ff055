// Classifies how a call ended, for every agent.
import type { JobEnd } from '../jobs/job';
import type { AgentFailure, CallEnding } from '../policy/endings';
import type { ReportOf, Role } from '../policy/reports';
import { head, tail } from '../text/excerpt';
import type { Redact } from '../text/redact';
import type { Access, Reading } from './adapter';
import { parseReport } from './report';

const DETAIL_LIMIT = 1000;

interface EndedCall<R extends Role> {
  role: R;
  access: Access;
  end: JobEnd;
  stderr: string;
  reading: Reading;
  /** Endings go into Temporal's history, and an agent may print secrets from its environment. */
  redact: Redact;
}

export function endingOf<R extends Role>(call: EndedCall<R>): CallEnding<ReportOf<R>> {
  const ending = classify(call);
  return ending.kind === 'finished' ? ending : { ...ending, detail: head(call.redact(ending.detail), DETAIL_LIMIT) };
}

function classify<R extends Role>(call: EndedCall<R>): CallEnding<ReportOf<R>> {
  const { role, access, end, reading, redact } = call;
  const stderr = redact(call.stderr);
  // An agent whose edits were all refused still exits 0, and may well claim to be done.
  if (access === 'write' && reading.editsDenied) return { kind: 'writes_denied', detail: reading.editsDenied };
  const reported = reading.report === undefined ? undefined : parseReport(role, reading.report, redact);
  if (reported?.kind === 'finished') return reported;
  // What an agent prints as it is being ended, such as "aborted", is not the cause.
  if (end.kind !== 'exited') return interruption(end, stderr);
  if (reading.failure) return reading.failure;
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
  const stderrTail = tail(stderr.trim(), DETAIL_LIMIT - 100);
  return { kind: 'died', detail: `The agent ${how}${stderrTail ? `: ${stderrTail}` : '.'}` };
}
