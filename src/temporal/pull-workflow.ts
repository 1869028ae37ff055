// The workflow that follows a pull request, from the outside.
import type { Client } from '@temporalio/client';
import type { Following } from '../policy/pull/pull';
import type { Repository } from '../store/repository';
import { uiMarkdown } from '../text/temporal-ui';
import { ignoreAlreadyStarted } from './closed-workflows';
import { hostQueue } from './queues';

/** No run's id has a colon. The time tells it from the workflows that followed this request before. */
export const pullWorkflowId = ({ key }: Repository, line: string, now: number): string =>
  `${line}:pr:${now.toString(36)}@${key}`;

/** Has it look now, or gives it a `decide` signal. It is started if Temporal lacks it, but never after it has closed. */
export async function wakePullWorkflow(
  client: Client,
  repo: Repository,
  { line, published, follow }: Following,
  decision?: object,
): Promise<void> {
  await client.workflow
    .signalWithStart('pullRequest', {
      workflowId: follow.workflowId,
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      taskQueue: hostQueue(repo),
      args: [{ line }],
      signal: decision ? 'decide' : 'look',
      signalArgs: [decision],
      staticSummary: uiMarkdown(`The pull request of ${line}${published ? `: ${published.url}` : ''}`),
    })
    .catch(ignoreAlreadyStarted);
}
