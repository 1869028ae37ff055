// When the implementer disputes a finding with evidence, an arbiter decides. If it can't, a person does.
import type { CallEnding } from '../endings';
import { itemAt } from '../outline';
import type { ArbitrationReport, Citation } from '../reports';
import { recover, withUnfinished } from './attempts';
import { overrule } from './findings';
import { citationText, findingText } from './wording';
import {
  type Called,
  type Dispute,
  FIRST_ATTEMPT,
  gate,
  halted,
  remember,
  savedOf,
  type Step,
  withCall,
  withHoldMet,
  type Work,
} from './work';

export interface Arbitrated extends Called {
  ending: CallEnding<Pick<ArbitrationReport, 'verdict' | 'reason'> & { evidence?: Citation }>;
}

/** Settles the first of the disputes. A finding that is upheld stands, and can't be disputed again. */
export function settleDispute(
  work: Work,
  disputes: Dispute[],
  ruling: 'upheld' | 'overruled',
  by: 'arbiter' | 'person',
  reason = '',
): Work {
  const { finding } = itemAt(disputes, 0);
  const upheld = { ...finding, ruling: `It was disputed, and the ${by} upheld it. ${reason}`.trim() };
  const settled = ruling === 'overruled' ? overrule(work, finding, by) : { ...work, upheld: [...work.upheld, upheld] };
  const next: Step = disputes.length > 1 ? { kind: 'arbitrate', disputes: disputes.slice(1) } : { kind: 'verify' };
  return {
    ...(ruling === 'upheld' ? settled : remember(settled, `The ${by} overruled the finding: ${finding.claim}`)),
    attempts: FIRST_ATTEMPT,
    next,
  };
}

function askPerson(work: Work, disputes: Dispute[], arbiter: string): Work {
  const { finding, reason, evidence } = itemAt(disputes, 0);
  const question = [
    `The reviewer: ${findingText(finding)}`,
    `The implementer: ${reason} (rests on ${citationText(evidence)})`,
    arbiter,
    'Approve to overrule the finding; reject to have it fixed.',
  ].join('\n');
  return halted(work, gate('dispute', question), { kind: 'arbitrate', disputes });
}

export function afterArbitrating(before: Work, disputes: Dispute[], result: Arbitrated): Work {
  const { ending } = result;
  const work = withCall(before, result.call);
  if (ending.kind !== 'finished') {
    const { attempts: counted, halt, hold } = recover(work.attempts, ending, 'The arbiter', result);
    const attempts = withUnfinished(counted, result, savedOf(work).commit);
    if (halt?.kind === 'gate') return askPerson(work, disputes, halt.question);
    return halt ? halted({ ...work, attempts }, halt) : withHoldMet({ ...work, attempts }, hold);
  }
  const { verdict, reason, evidence } = ending.report;
  if (verdict === 'UNSETTLED' || !evidence) {
    const how = verdict === 'UNSETTLED' ? 'could not settle it' : `said ${verdict}, but with no evidence`;
    return askPerson(work, disputes, `The arbiter ${how}. ${reason}`.trim());
  }
  return settleDispute(work, disputes, verdict === 'UPHELD' ? 'upheld' : 'overruled', 'arbiter', reason);
}
