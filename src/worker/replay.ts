// Whether this build can take over a repository's open runs. It must replay their histories without a difference.
import { Worker } from '@temporalio/worker';
import { messageOf } from '../errors';
import { KnownRuns } from '../store/known-runs';
import { followedPulls } from '../store/pulls';
import { storeOf } from '../store/records';
import type { Repository } from '../store/repository';
import { findRun } from '../store/runs';
import { ignoreClosed } from '../temporal/closed-workflows';
import { dataConverterWith } from '../temporal/codec';
import { withClient } from '../temporal/connect';
import type { Server } from '../temporal/connection';
import { openWorkflows } from '../temporal/failing-tasks';
import { head, oneLine } from '../text/excerpt';
import { payloadConverterPath, workflowBundle } from './build';
import { installRuntime } from './runtime';

/** The first workflow that it can't replay, and why. */
export function replayProblem(repo: Repository, server: Server): Promise<string | undefined> {
  installRuntime();
  const converter = dataConverterWith((id) => {
    const run = findRun(repo, id);
    return Promise.resolve(run && storeOf(run));
  });
  const options = {
    workflowBundle: { codePath: workflowBundle() },
    dataConverter: { ...converter, payloadConverterPath: payloadConverterPath() },
  };
  return withClient(server, async (client) => {
    async function* histories(): AsyncIterable<{ workflowId: string; history: unknown }> {
      const runs = new KnownRuns(repo).open().map(({ run }) => run.record.workflowId);
      for (const top of [...runs, ...followedPulls(repo).map(({ follow }) => follow.workflowId)]) {
        const open = await openWorkflows(client, top).catch((error: unknown) => {
          ignoreClosed(error);
          return [];
        });
        for (const { workflowId } of open)
          yield { workflowId, history: await client.workflow.getHandle(workflowId).fetchHistory() };
      }
    }
    for await (const { workflowId, error } of Worker.runReplayHistories(options, histories())) {
      if (error) return `${workflowId}: ${head(oneLine(messageOf(error)), 300)}`;
    }
    return undefined;
  });
}
