// Asking the session's planner, for a command that can't go on without its report.
import { failed } from '../../errors';
import { costOf, spendOf } from '../../policy/cost';
import type { PlanReport } from '../../policy/planner/report';
import type { Cost } from '../../policy/status';
import { plural } from '../../text/excerpt';
import { costText, dateText } from '../../views/words';
import { callPlanner, type PlannerOutcome, type PlannerRequest } from './call';
import { type Session, setAside } from './session';

type Failed = Exclude<PlannerOutcome<never>, { kind: 'report' }>;

export const costIn = ({ calls }: Session): Cost => costOf(spendOf(calls));

function causeOf(outcome: Failed): string {
  switch (outcome.kind) {
    case 'limit':
      return `The planner has met a usage limit${outcome.resetsAt ? `, until ${dateText(outcome.resetsAt)}` : ''}.`;
    case 'outage':
      return "The planner's provider does not answer.";
    case 'no_credit':
      return "The planner's account has no credit.";
    case 'failure':
      return 'The planner failed.';
  }
}

/** A planner that is held back gives way to its fallback. */
async function firstAnswer<Value>(session: Session, request: PlannerRequest<Value>): Promise<PlannerOutcome<Value>> {
  for (;;) {
    const outcome = await callPlanner(session, session.planner, request);
    const { fallback } = session.planner;
    if (outcome.kind === 'report' || outcome.kind === 'failure' || !fallback) return outcome;
    session.tell(`${causeOf(outcome)} The call goes to its fallback, ${fallback.use}.`);
    session.planner = fallback;
  }
}

export async function askPlanner<Value>(
  session: Session,
  request: PlannerRequest<Value>,
): Promise<{ report: PlanReport; value: Value }> {
  const outcome = await firstAnswer(session, request);
  if (outcome.kind === 'report') {
    session.unsettled.length = 0;
    return outcome;
  }
  const cost = costIn(session);
  const logs = session.unsettled.length > 0 ? ` Its output is in ${await setAside(session)}.` : '';
  throw failed(
    [
      `${causeOf(outcome)} ${outcome.detail}`,
      `Nothing was written.${cost.calls > 0 ? ` ${plural(cost.calls, 'call')}: ${costText(cost)}.` : ''}${logs}`,
      'Repeat the command to try again, or choose another agent with --agent.',
    ].join('\n'),
  );
}
