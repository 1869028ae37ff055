// When a worker takes a workflow's task to be failing. Temporal's longer pauses take minutes, so its answers are scripted.
import { FailingTasks } from '../../src/temporal/failing-tasks';

/** What a worker finds at each of these attempts, if the history's last failure is that of `failedBy`. */
async function findings(failedBy: string | undefined, attempts: number[]) {
  let attempt: number;
  const failed = { workflowTaskFailedEventAttributes: { identity: failedBy, failure: { message: 'Broken.' } } };
  const describe = async () => ({ status: { name: 'RUNNING' }, raw: { pendingWorkflowTask: { attempt } } });
  const tasks = new FailingTasks({
    options: { identity: 'this worker' },
    withDeadline: (_, call) => call(),
    workflow: { getHandle: () => ({ describe }) },
    workflowService: {
      getWorkflowExecutionHistoryReverse: async () => ({ history: { events: failedBy ? [failed] : [] } }),
    },
  } as any);
  const found = [];
  for (attempt of attempts) {
    const task = await tasks.find('shop');
    found.push(task ? (task.failsHere ? 'stuck' : 'retry') : '-');
  }
  return found.join(' ');
}

test.each([
  ['its own failure counts from the third attempt', 'this worker', [1, 2, 3], '- - stuck'],
  ['a signal, which starts the count again, does not hide it', 'this worker', [3, 1, 2], 'stuck stuck stuck'],
  ['it is forgotten once the task is done', 'this worker', [3, 0, 1], 'stuck - -'],
  ["another's failure counts once its own attempt has failed", 'another', [9, 9, 10, 11], 'retry retry retry stuck'],
  ["another's failure is over if its own attempt succeeds", 'another', [9, 10, 0], 'retry retry -'],
  ['time-outs count much later', undefined, [7, 8, 10], '- retry stuck'],
])('%s', async (_, failedBy, attempts, expected) => expect(await findings(failedBy, attempts)).toBe(expected));
