// `answer`, `approve`, `reject`, `retry` and `cut`: one decision at one gate.
import { decideProposal } from '../../api/pull/follow';
import * as steer from '../../api/steer';
import type { Action } from '../../policy/status';
import { decisionFor } from '../../policy/targets';
import { parseBudget } from '../../graph/budget';
import type { RunFlag } from '../flags';
import { warn } from '../output';
import { printEffect, runToDecide } from '../steering';

export interface GateFlags extends RunFlag {
  message?: string;
  budget?: string;
  keepDependents?: boolean;
}

const DONE = { answer: 'Answered', approve: 'Approved', reject: 'Rejected', retry: 'Retrying', cut: 'Cut' };

export async function decide(
  action: Exclude<Action, 'activate'>,
  target: string | undefined,
  flags: GateFlags,
): Promise<void> {
  const budget = flags.budget === undefined ? undefined : parseBudget(flags.budget);
  const { run, status } = await runToDecide(flags);
  const decision = decisionFor(status, target, {
    action,
    text: flags.message,
    budget,
    keep_dependents: flags.keepDependents,
  });
  const gate = status.gates.find(({ id }) => id === decision.gate);
  const after = await (gate?.kind === 'proposal' ? decideProposal : steer.decide)(run, decision, { tell: warn });
  const what = action === 'cut' || action === 'retry' ? (gate?.node ?? decision.node ?? gate?.id) : gate?.id;
  printEffect(
    flags,
    after,
    `${DONE[action]} ${what}${action === 'approve' && gate?.commit ? ` for the commit ${gate.commit.slice(0, 8)}` : ''}.`,
  );
}
