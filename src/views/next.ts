// The commands to suggest when a run has ended or is paused.
import { originIn } from '../policy/plan';
import { hasEnded, type Status } from '../policy/status';
import { shellWord } from '../text/escape';
import { plural, shortList } from '../text/excerpt';
import { shortCommit } from './words';

interface NextStep {
  purpose: string;
  commands: string[];
}

/** What only the repository can tell about a run. */
export interface CheckoutFacts {
  /** Whether the checkout already has the run's commits, or has gone on from the base without them. */
  checkout?: 'has_commits' | 'moved_on';
  /** The branch is not at the tip, since a person checked it out or moved it. */
  branchLags?: boolean;
  /** The nodes that have saved work which did not land. */
  unlanded?: string[];
}

function afterSuccess(status: Status, { checkout, branchLags }: CheckoutFacts): NextStep[] {
  const { run, branch, tip, pull_request: pull } = status;
  const report = `execgraph report --run ${run}`;
  if (tip === originIn(status)) return [{ purpose: 'No commit was needed. Read the report:', commands: [report] }];
  if (pull?.state === 'merged' && pull.tip === tip) return [];
  const head = shellWord(branch);
  const publish =
    pull?.state !== 'open'
      ? { purpose: 'Open a pull request:', commands: [`execgraph pr --run ${run}`] }
      : pull.tip === tip
        ? { purpose: "Answer the pull request's CI and reviews:", commands: [`execgraph pr --follow --run ${run}`] }
        : { purpose: 'Update the pull request:', commands: [`execgraph pr --run ${run}`] };
  const sync = {
    purpose: 'The base has moved. Replay the commits on it, and check them again:',
    commands: [`execgraph sync --run ${run}`],
  };
  const change = { purpose: 'Ask for a change:', commands: [`execgraph followup -m '<feedback>' --run ${run}`] };
  const merge = { purpose: 'Merge it:', commands: [`git merge ${branchLags ? shortCommit(tip) : head}`] };
  return [
    { purpose: 'Review it:', commands: [report, `execgraph diff --run ${run}`] },
    ...(checkout === 'has_commits' ? [] : [change]),
    ...(checkout === 'moved_on' ? [sync] : []),
    ...(checkout === 'has_commits' || pull?.state === 'open' ? [] : [merge]),
    ...(pull?.following ? [] : [publish]),
  ];
}

function afterStop(status: Status, facts: CheckoutFacts): NextStep[] {
  const { run, branch, tip, nodes } = status;
  const { unlanded = nodes.filter(({ work }) => work).map(({ id }) => id) } = facts;
  const landed = { purpose: `What landed is on ${branch}:`, commands: [`execgraph diff --run ${run}`] };
  const kept = {
    purpose: `Unlanded work of ${plural(unlanded.length, 'node')} (${shortList(unlanded)}) is kept under refs/execgraph/runs/${run}/work/`,
    commands: [`execgraph diff ${shellWord(unlanded[0] ?? '')} --run ${run}`],
  };
  return [
    ...(tip === originIn(status) ? [] : [landed]),
    ...(unlanded.length > 0 ? [kept] : []),
    { purpose: 'Go on from here in a new run:', commands: [`execgraph run --from ${run}`] },
  ];
}

export function nextSteps(status: Status, facts: CheckoutFacts): NextStep[] {
  if (status.state === 'done') return afterSuccess(status, facts);
  if (hasEnded(status)) return afterStop(status, facts);
  if (status.state !== 'paused') return [];
  return [
    { purpose: 'Nothing new starts until the run is resumed:', commands: [`execgraph resume --run ${status.run}`] },
  ];
}
