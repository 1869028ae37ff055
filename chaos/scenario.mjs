// The scenario that a seed generates: a graph, how its agents behave, and the faults.
import { join } from 'node:path';
import { FAULTS } from './faults.mjs';
import { randomFrom } from './random.mjs';

export const FAKES = join(import.meta.dirname, 'fakes');
const FAULTS_PER_RUN = 20;
/** Each of these excuses some repeated calls, so the runs of even seeds have all of them, and the others none. */
const INTERRUPTING = ['rename', 'terminate', 'reset'];

/**
 * A node's agent writes one file, and ends it with a line `level <n>`. The node's check, its reviewer or the whole-tree
 * check may reject the file with `NEED-<n>`. That starts a fix round, in which the agent writes the level asked for.
 */
function nodesFrom(random) {
  const ids = ['a', 'b', 'c', 'd'].slice(0, random.between(2, 4));
  return ids.map((id, index) => ({
    id,
    after: ids.slice(0, index).filter(() => random.chance(0.25)),
    checkNeeds: random.chance(0.25) ? 1 : 0,
    reviewNeeds: random.chance(0.25) ? 2 : 0,
    gate: random.chance(0.3) ? random.pick(['activation', 'question', 'manual']) : null,
    ticks: random.between(2, 7),
    leavesDaemon: random.chance(0.3),
    sharesResource: random.chance(0.2),
  }));
}

/** Most faults wait for some steps of progress. One in five does not, so it hits the recovery from the fault before. */
function faultsFrom(random, steps, isInterrupted) {
  const usual = Object.keys(FAULTS).filter((kind) => !INTERRUPTING.includes(kind));
  const again = ['worker', 'git', 'git', 'supervisor', 'agent', 'gc', 'stash', 'tell', 'followup'];
  const shuffled = random.shuffle([...usual, ...again, ...(isInterrupted ? ['terminate', 'reset'] : [])]);
  // One of each comes early, since most runs end before their last faults are due.
  if (isInterrupted) for (const kind of INTERRUPTING) shuffled.splice(random.between(0, FAULTS_PER_RUN / 2), 0, kind);
  return shuffled.slice(0, FAULTS_PER_RUN).map((kind) => {
    const atOnce = random.chance(0.2);
    return {
      kind,
      afterSteps: atOnce ? 0 : random.between(1, Math.ceil((1.3 * steps) / FAULTS_PER_RUN)),
      afterMs: random.between(0, atOnce ? 1500 : 250),
    };
  });
}

export function scenarioFrom(seed) {
  const random = randomFrom(seed);
  const nodes = nodesFrom(random);
  const reviews = random.pick([[], [], ['spec'], ['spec'], ['spec', 'quality']]);
  const clashing = random.shuffle(nodes.map(({ id }) => id)).slice(0, 2);
  return {
    nodes,
    reviews,
    /** Two nodes that pass alone and fail together, so the second to land gets a fix round. */
    clashing: random.chance(0.4) ? clashing : [],
    setup: random.chance(0.6),
    width: random.between(2, 4),
    cancelled: random.chance(0.15),
    faults: faultsFrom(random, nodes.length * (5 + 2 * reviews.length), seed % 2 === 0),
    random,
  };
}

const checkOf = (...words) => ['sh "$CHAOS_FAKES/check.sh"', ...words].join(' ');

export function graphOf({ nodes, reviews, clashing, setup, width }) {
  const nodeOf = ({ id, after, checkNeeds, gate, sharesResource }) => ({
    goal_condition: `${id}.txt is written.`,
    depends_on: after,
    files: [`${id}.txt`],
    resources: sharesResource ? ['database'] : [],
    require_human_activation: gate === 'activation',
    verification: {
      required_checks: [checkOf(id, checkNeeds, ...after), ...(gate === 'manual' ? [{ manual: 'Look at it.' }] : [])],
    },
  });
  return {
    version: 1,
    project: { id: 'chaos' },
    execution_policy: { parallel_execution: 'allowed', max_active_groups: width, reviews },
    agents: { implementer: { use: 'command', command: ['sh', join(FAKES, 'agent.sh')] } },
    ...(setup && { workspace: { setup: 'sh "$CHAOS_FAKES/setup.sh"', copy: ['.env'] } }),
    verification: { required_checks: [checkOf('tree', ...clashing)] },
    nodes: Object.fromEntries(nodes.map((node) => [node.id, nodeOf(node)])),
  };
}

/** The variables that `fakes/agent.sh` reads for a node. */
export const agentSettingsOf = ({ gate, ticks, reviewNeeds, leavesDaemon }) =>
  `asks=${gate === 'question'} ticks=${ticks} needs=${reviewNeeds} daemon=${leavesDaemon}\n`;
