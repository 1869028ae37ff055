// A pull request in the status of its runs, with its proposals as gates.
import type { Budget } from '../../graph/model';
import { shellWord } from '../../text/escape';
import { paragraphs } from '../../text/excerpt';
import { materialOf, titleOf } from '../prompts/pull-request';
import { type GateStatus, isoTime, type PullStatus } from '../status';
import { whyItWaits } from './proposals';
import { gateIdOf, isFollowing, type Proposal, type Pull } from './pull';

/** `run` is the one that the commands name, and `left` what remains of the budget. */
export function proposalGates(pull: Pull, run: string, left: Budget): GateStatus[] {
  if (!isFollowing(pull)) return [];
  return pull.follow.proposals.flatMap((proposal) => {
    const why = proposal.progress.kind === 'open' ? whyItWaits(pull.follow, proposal, left) : undefined;
    if (why === undefined) return [];
    const id = gateIdOf(proposal);
    const work = proposal.kind === 'conflict' ? 'a sync' : 'a follow-up';
    const advice = `Approve to have ${work} made, checked and pushed. Reject to leave it.`;
    return {
      id,
      node: null,
      kind: 'proposal',
      question: paragraphs(`${titleOf(proposal)}.`, materialOf(proposal), why, advice),
      commit: null,
      actions: ['approve', 'reject'],
      commands: ['approve', 'reject'].map((action) => `execgraph ${action} ${id} --run ${shellWord(run)}`),
      opened_at: isoTime(proposal.openedAt),
    };
  });
}

const unpostedNote = ({ progress, ...proposal }: Proposal): string[] =>
  progress.kind === 'answered' && progress.unposted
    ? [`A reply for ${gateIdOf(proposal)} could not be posted. ${progress.unposted}`]
    : [];

export function pullStatusOf(pull: Pull): PullStatus {
  const { forge, remote, run, published, follow } = pull;
  const following = isFollowing(pull);
  return {
    ...{ forge, remote, run, number: published?.number ?? null, url: published?.url ?? null },
    ...{ state: published?.state ?? null, draft: published?.draft ?? false, tip: published?.tip ?? null },
    following,
    only_opening: following && pull.follow.mode === 'open',
    ended: follow?.ended ?? null,
    workflow_id: follow?.workflowId ?? null,
    problem: (following && follow?.problem?.reason) || null,
    notes: following ? [...pull.follow.notes, ...pull.follow.proposals.flatMap(unpostedNote)] : [],
    proposals: (follow?.proposals ?? []).map((proposal) => ({
      id: gateIdOf(proposal),
      kind: proposal.kind,
      title: titleOf(proposal),
      state: proposal.progress.kind,
      run: 'run' in proposal.progress ? proposal.progress.run : null,
    })),
    decisions: follow?.decisions ?? [],
  };
}
