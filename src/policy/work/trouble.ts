// What follows when it is execgraph's own machinery that fails, not the agent or the checks.
import { callAgain } from './rounds';
import { troubleText } from './wording';
import { gate, halted, remember, type Task, type Work } from './work';

export const afterTrouble = (work: Work, cause: string): Work => halted(work, gate('blocked', troubleText(cause)));

/** It starts again elsewhere from its last saved commit. Its workspace and its conversation stay behind. */
export function afterLosingHost(task: Task, before: Work): Work {
  const why = 'The machine that it was being worked on was lost, and with it any work since the last saved commit.';
  const work = { ...remember(before, why), host: undefined, moves: before.moves + 1, conversation: undefined };
  return work.next.kind === 'implement' ? callAgain(task, work, work.next, why) : work;
}
