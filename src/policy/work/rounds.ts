// Fix rounds: bounded, counted per node, and never repeated without a change.
import { plural } from '../../text/excerpt';
import { briefProblems, problemsText } from './wording';
import {
  FIRST_ATTEMPT,
  gate,
  goTo,
  halted,
  implement,
  type Problem,
  type Step,
  type Task,
  withAccount,
  type Work,
} from './work';

const MAX_FIXES_KEPT = 30;

/** Opens a `blocked` gate. After a `retry`, the implementer is told `why`. */
export const blocked = (work: Work, why: string): Work =>
  halted(work, gate('blocked', why), implement({ kind: 'retried', stoppedBy: why }));

/** Calls the implementer again. A node that is not idempotent stops at a `blocked` gate first. */
export const callAgain = ({ unit }: Task, work: Work, step: Step, why: string): Work =>
  unit.footprint.idempotent
    ? goTo(work, step)
    : halted(work, gate('blocked', `${why}\nIt is not idempotent, so only a person may start it again.`), step);

/** Starts a fix round without checking `maxFixRounds`, as when a person rejects the work. */
export function startRound(work: Work, problems: Problem[]): Work {
  const { rounds, fixes = [] } = work.account;
  return {
    ...withAccount(work, { rounds: rounds + 1, fixes: [...fixes, briefProblems(problems)].slice(-MAX_FIXES_KEPT) }),
    next: implement({ kind: 'fix', problems }),
    attempts: FIRST_ATTEMPT,
    rounds: work.rounds + 1,
    roundChangedFiles: false,
  };
}

export function fixRound(task: Task, work: Work, problems: Problem[]): Work {
  const what = problemsText(problems);
  if (work.rounds >= task.rules.maxFixRounds)
    return blocked(work, `After ${plural(work.rounds, 'fix round')}:\n${what}`);
  return callAgain(task, startRound(work, problems), implement({ kind: 'fix', problems }), what);
}
