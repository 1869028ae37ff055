import type { AddNote } from './notes';
import type { PlanTask } from './plan';

const DONE = /^(done|completed?|closed|finished)$/;
const CUT = /^(cut|cancell?ed|deferred|dropped|skipped|tombstone|wont-?fix)$/;
const OPEN = /^(|pending|open|todo|planned|ready|in-progress|review|blocked|hooked|pinned)$/;

/** The state that a tracker's status stands for. */
export function stateOf(status: string): PlanTask['state'] | undefined {
  const word = status.toLowerCase().replace(/[ _]/g, '-');
  return DONE.test(word) ? 'done' : CUT.test(word) ? 'cut' : OPEN.test(word) ? 'planned' : undefined;
}

/** Like `stateOf`, with a note if the task is cut or its status is unknown. */
export function stateWithNote(
  status: string,
  { id, line }: Pick<PlanTask, 'id' | 'line'>,
  note: AddNote,
): PlanTask['state'] {
  const state = stateOf(status);
  if (state === 'cut') note(line, `${id} has the status "${status}", so it is cut.`);
  if (!state) note(line, `${id} has the unknown status "${status}", and is taken as not done.`);
  return state ?? 'planned';
}
