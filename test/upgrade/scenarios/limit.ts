// A run that waits for a timer, which the released build set and the current one must honour.
import { type Scenario, usualCommit } from './scenario';

/** Long enough for an upgrade on a busy machine. The other scenarios are finished meanwhile. */
const RESETS_IN_MS = 100_000;

export const UNDER_A_LIMIT: Scenario = {
  id: 'usage-limit',
  name: 'waiting out a usage limit',
  graph: { nodes: { a: {} } },
  script: { a: [{ resetsIn: RESETS_IN_MS }, { usual: true }] },
  leftAt: 'running, a ready, wait for command',
  jobs: { before: ['a'], after: ['a'] },
  commits: [usualCommit('a')],
  verify: (trial, { left }) => expect(trial.calls()[1].at).toBeGreaterThanOrEqual(Date.parse(left.waits[0].until)),
};
