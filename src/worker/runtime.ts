// Everything that needs `@temporalio/worker`, which is slow to load.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { DefaultLogger, type LogEntry, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { failed, messageOf } from '../errors';
import { storedActivityName } from '../policy/stored-names';
import { dataConverter, dataConverterWith, type StoreFinder } from '../temporal/codec';
import { isSharedQueue } from '../temporal/queues';
import type { Settings } from '../temporal/settings';
import { withTerminatedDetails } from '../temporal/terminated-details';
import { printable } from '../text/escape';
import { payloadConverterPath, workflowBundle } from './build';

const RECONNECT_MS = 1000;

export interface Temporal {
  client: Client;
  /** A worker for one queue, yet to be run. */
  workerOn: (taskQueue: string, activities: object, findStore: StoreFinder) => Promise<Worker>;
}

export function log(message: string): void {
  process.stderr.write(`${new Date().toISOString()} ${printable(message)}\n`);
}

function logEntry({ level, message, meta = {} }: LogEntry): void {
  const { workflowId, activityType, error } = meta as Record<string, unknown>;
  const cause = (error as Error | undefined)?.stack ?? error;
  log([level, message, workflowId, activityType, cause].filter(Boolean).map(messageOf).join(' '));
}

export function installRuntime(metricsAddress?: string): void {
  // A log that can't be written is no reason to stop working.
  process.stderr.on('error', () => {});
  try {
    Runtime.install({
      logger: new DefaultLogger(process.env.EXECGRAPH_DEBUG ? 'DEBUG' : 'WARN', logEntry),
      shutdownSignals: [],
      telemetryOptions: {
        logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} },
        metrics: metricsAddress ? { prometheus: { bindAddress: metricsAddress } } : undefined,
      },
    });
  } catch (error) {
    if (!metricsAddress) throw error;
    throw failed(`Cannot serve metrics on ${metricsAddress}: ${messageOf(error)}\nGive --metrics another address.`);
  }
}

export async function connectWorker(settings: Settings): Promise<Temporal> {
  const { namespace } = settings;
  const connection = await firstConnection(settings);
  const client = new Client({ connection, namespace, dataConverter });
  return {
    client,
    workerOn: (taskQueue, activities, findStore) =>
      Worker.create({
        connection,
        namespace,
        taskQueue,
        activities: Object.fromEntries(
          Object.entries(activities).map(([name, run]) => [storedActivityName(name), run]),
        ),
        dataConverter: {
          ...withTerminatedDetails(dataConverterWith(findStore), client),
          payloadConverterPath: payloadConverterPath(),
        },
        workflowBundle: { codePath: workflowBundle() },
        // How long a workflow waits for the dead worker that had it in its cache.
        stickyQueueScheduleToStartTimeout: '1s',
        // A cancellation arrives with the answer to a heartbeat.
        maxHeartbeatThrottleInterval: '1s',
        defaultHeartbeatThrottleInterval: '1s',
        // The default grows with the machine's memory. A run needs two, and one for each active node.
        maxCachedWorkflows: 100,
        // A host that freezes or loses power leaves its polls open, and each holds a task until that times out.
        activityTaskPollerBehavior: { type: 'simple-maximum', maximum: 1 },
        ...(isSharedQueue(taskQueue) && { workflowTaskPollerBehavior: { type: 'simple-maximum', maximum: 2 } }),
        // Activities mostly wait for jobs, and the run's own caps limit those.
        maxConcurrentActivityTaskExecutions: 1000,
      }),
  };
}

/** The SDK retries every connection but the first. */
async function firstConnection({ address, credentials }: Settings): Promise<NativeConnection> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await NativeConnection.connect({ address, ...credentials });
    } catch (error) {
      if (attempt === 1) log(`Waiting for the Temporal server at ${address}: ${messageOf(error)}`);
      await sleep(RECONNECT_MS);
    }
  }
}
