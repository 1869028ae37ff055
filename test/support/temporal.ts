import { TestWorkflowEnvironment } from '@temporalio/testing';
import { dataConverter } from '../../src/services/codec';
import { temporalProgram } from '../../src/services/server/program';
import { SEARCH_ATTRIBUTES } from '../../src/services/server/record';
import { TUNING } from '../../src/services/server/tuning';

export { temporalProgram };

/** A server in memory: the embedded one's program, with its tuning. End it with `teardown()`. */
export async function startTemporal({ namespace = 'default', searchAttributes = true } = {}) {
  const attributes = Object.entries(SEARCH_ATTRIBUTES).map(([name, type]) => `--search-attribute=${name}=${type}`);
  return TestWorkflowEnvironment.createLocal({
    client: { dataConverter },
    server: {
      namespace,
      executable: { type: 'existing-path', path: await temporalProgram() },
      log: { format: 'pretty', level: 'never' },
      extraArgs: [...TUNING, ...(searchAttributes ? attributes : [])],
    },
  });
}
