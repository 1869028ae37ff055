// One server and one worker for each test file. The worker runs the built workflows, and each run's fake activities.
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import type { Activities, PlanRef } from '../../../activities';
import { storedActivityName } from '../../../src/policy/stored-names';
import { dataConverter } from '../../../src/temporal/codec';
import { withTerminatedDetails } from '../../../src/temporal/terminated-details';
import { startTemporal } from '../../support/temporal';
import { FakeHost } from './host';

export const TASK_QUEUE = 'workflows';
/** A cancellation arrives with the answer to a heartbeat. */
const HEARTBEAT_MS = 100;
const built = (file: string) => join(__dirname, '../../../dist', file);

const activitiesByPlan = new Map<string, Activities>();
const results = new Map<string, Promise<unknown>>();
let server: TestWorkflowEnvironment;
let worker: Worker;
let running: Promise<void>;

export const client = (): Client => server.client;
export const workerState = () => worker.getState();

/** Every activity names its plan, so that is how it finds its run. */
export const serve = (plan: string, activities: Activities): void => void activitiesByPlan.set(plan, activities);

/** As with the real activities, an attempt after a missed heartbeat joins the first, so no step is counted twice. */
async function runActivity(name: string, input: PlanRef): Promise<unknown> {
  const context = Context.current();
  const { isLocal, workflowExecution, activityId } = context.info;
  const start = () => activitiesByPlan.get(input.plan)[name](input);
  if (isLocal) return start();
  const key = `${workflowExecution.runId}/${activityId}`;
  if (!results.has(key)) results.set(key, start());
  const heartbeats = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  return Promise.race([results.get(key), context.cancelled]).finally(() => clearInterval(heartbeats));
}

beforeAll(async () => {
  // Some tests make activities and workflow tasks fail, and read those failures from the history.
  Runtime.install({
    logger: new DefaultLogger('ERROR', () => {}),
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
  server = await startTemporal();
  const names = Object.keys(new FakeHost({}).activities);
  worker = await Worker.create({
    connection: server.nativeConnection,
    taskQueue: TASK_QUEUE,
    workflowBundle: { codePath: built('workflows.js') },
    dataConverter: {
      ...withTerminatedDetails(dataConverter, server.client),
      payloadConverterPath: built('payload-converter.js'),
    },
    activities: Object.fromEntries(
      names.map((name) => [storedActivityName(name), (input: PlanRef) => runActivity(name, input)]),
    ),
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
  });
  running = worker.run();
});

afterAll(async () => {
  try {
    worker?.shutdown();
    await running;
  } finally {
    await server?.teardown();
  }
});
