// Runs with a check or a setup under way.
import { checks } from '../../support/cli';
import { HOLD, logged, type Scenario, usualCommit } from './scenario';

/** The first release does not repeat a pass at the end, so the check fails until then. */
const failsUntilTheEnd = `[ $(wc -l < '$DIR/commands') -gt 2 ] || exit 1; ${HOLD}`;

export const IN_CHECKS: Scenario[] = [
  {
    id: 'check-at-end',
    name: 'in a check at the end',
    graph: { ...checks({ name: 'tests', run: logged('whole tree', failsUntilTheEnd) }), nodes: { a: {} } },
    flags: ['--allow-red-base'],
    leftAt: 'running final, a done, excused tests',
    jobs: { before: ['whole tree', 'a', 'whole tree'], during: ['whole tree'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'check-on-base',
    name: 'in a check on the base',
    graph: { ...checks(logged('whole tree', HOLD)), nodes: { a: {} } },
    leftAt: 'running base, a ready',
    jobs: { during: ['whole tree'], after: ['a', 'whole tree', 'whole tree'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'own-check',
    name: "in the second of a node's three checks",
    graph: { nodes: { a: checks(logged('first'), logged('second', HOLD), logged('third')) } },
    leftAt: 'running, a active verify',
    jobs: { before: ['a', 'first'], during: ['second'], after: ['third'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'landing-check',
    name: 'in a check for a landing',
    graph: {
      ...checks(logged('whole tree', `if [ -f a.txt ]; then ${HOLD}; fi`)),
      nodes: { a: checks(logged('own')) },
    },
    leftAt: 'running, a active land',
    jobs: { before: ['whole tree', 'a', 'own'], during: ['whole tree'], after: ['whole tree'] },
    commits: [usualCommit('a')],
  },
  {
    id: 'setup',
    name: 'in a setup',
    graph: {
      workspace: { setup: logged('setup', `${HOLD}; echo installed > product.txt`) },
      nodes: { a: checks(logged('check', 'test -f product.txt')) },
    },
    script: { a: [{ sh: 'cp product.txt a.txt' }] },
    leftAt: 'running base, a ready',
    // The workspace for checks and the one for the agent are set up side by side.
    jobs: { during: ['setup', 'setup'], after: ['a', 'check'] },
    commits: [['a', { 'a.txt': 'installed' }]],
  },
];
