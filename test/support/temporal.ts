import { TestWorkflowEnvironment } from '@temporalio/testing';
import { dataConverter } from '../../src/temporal/codec';
import { temporalProgram } from '../../src/temporal/server/program';
import { REGISTRATION, TUNING } from '../../src/temporal/server/tuning';

export { temporalProgram };

/** A server in memory: the embedded one's program, with its tuning. End it with `teardown()`. */
export async function startTemporal({ namespace = 'default', searchAttributes = true } = {}) {
  return TestWorkflowEnvironment.createLocal({
    client: { dataConverter },
    server: {
      namespace,
      executable: { type: 'existing-path', path: await temporalProgram() },
      log: { format: 'pretty', level: 'never' },
      extraArgs: [...TUNING, ...(searchAttributes ? REGISTRATION : [])],
    },
  });
}
