// What follows an infrastructure error: a failure of execgraph itself, not of the agent or the checks.
import { callAgain } from './rounds';
import { infraErrorText } from './wording';
import { gate, halted, remember, type Task, withNote, type Work } from './work';

/** A `blocked` gate opens at every multiple of this many lost hosts. */
const MAX_HOST_LOSSES = 5;

export const afterInfraError = (work: Work, cause: string): Work =>
  halted(work, { kind: 'gate', gate: 'blocked', question: infraErrorText(cause), midStep: true });

/** Whether a job of the node may still be running, and its workspace hold more than was saved. */
export const stoppedMidStep = ({ next }: Work): boolean => next.kind === 'gate' && next.midStep === true;

/** The work restarts on another host from its last saved commit, without its workspace and conversation. */
export function afterLosingHost(task: Task, before: Work): Work {
  const why = 'The machine that it was being worked on was lost, and with it any work since the last saved commit.';
  const hostEpoch = before.hostEpoch + 1;
  const work = {
    ...withNote(remember(before, why), 'A host was lost. It went on from its last saved commit.'),
    host: undefined,
    hostEpoch,
    conversation: undefined,
    saved: before.saved && { ...before.saved, workspace: null },
  };
  if (hostEpoch % MAX_HOST_LOSSES === 0)
    return halted(work, gate('blocked', `It has lost its host ${hostEpoch} times.`));
  return work.next.kind === 'implement' ? callAgain(task, work, work.next, why) : work;
}
