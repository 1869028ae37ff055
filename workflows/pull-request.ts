// Follows a pull request until it is merged or closed. What it has seen is in the request's record, so its history holds no text.
import { condition, continueAsNew, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';
import type { PullActivities } from '../activities/pull-request';
import type { PullNext, PullStep } from '../src/policy/pull/pull';
import { historyIsLong } from './history';

export interface PullInput {
  line: string;
}

/** A flood of signals must not grow its memory without end. */
const MAX_WAITING = 100;
/** Steps are few and slow, so it can start afresh far sooner than a run. */
const HISTORY_SHARE = 0.2;

const decideSignal = defineSignal<[unknown]>('decide');
const lookSignal = defineSignal('look');

function summaryOf(step: PullStep): string {
  switch (step.kind) {
    case 'look':
      return 'read the request, its CI and its reviews';
    case 'decide':
      return 'record a decision';
    case 'publish':
      return `push ${step.run}, and update the request`;
    case 'start':
      return `start a run for proposal/${step.proposal}`;
    case 'reply':
      return `reply to proposal/${step.proposal}`;
  }
}

const take = (line: string, step: PullStep): Promise<PullNext> =>
  proxyActivities<PullActivities>({
    // A step has its own time limit. These only detect a dead worker.
    startToCloseTimeout: '365 days',
    heartbeatTimeout: '10 seconds',
    retry: { initialInterval: '1 second', maximumInterval: '1 minute' },
    summary: summaryOf(step),
  }).pullStep({ line, step });

export async function pullRequestWorkflow({ line }: PullInput): Promise<void> {
  const decisions: unknown[] = [];
  let isWoken = false;
  setHandler(decideSignal, (signal) => void (decisions.length < MAX_WAITING && decisions.push(signal)));
  setHandler(lookSignal, () => void (isWoken = true));

  let next: PullNext = { kind: 'look' };
  while (next.kind !== 'end') {
    if (decisions.length > 0) {
      // A decision may change what is due, so a look follows it.
      next = await take(line, { kind: 'decide', signal: decisions.shift() });
    } else if (next.kind === 'wait') {
      await condition(() => isWoken || decisions.length > 0, next.ms);
      if (historyIsLong(HISTORY_SHARE) && decisions.length === 0)
        return continueAsNew<typeof pullRequestWorkflow>({ line });
      next = { kind: 'look' };
    } else {
      if (next.kind === 'look') isWoken = false;
      next = await take(line, next);
    }
  }
}
