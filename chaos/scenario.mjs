// What one seed plays: a graph, how its agents behave, and the faults.
import { join } from 'node:path';
import { FAULTS } from './faults.mjs';
import { randomFrom } from './random.mjs';

export const CAST = join(import.meta.dirname, 'cast');
const FAULTS_PER_RUN = 10;

/** A node's file has a level. Its check, its reviewer and the whole-tree check each ask for one, by `NEED-<level>`. */
function nodesFrom(random) {
  const ids = ['a', 'b', 'c', 'd'].slice(0, random.between(2, 4));
  return ids.map((id, place) => ({
    id,
    after: ids.slice(0, place).filter(() => random.chance(0.25)),
    checkNeeds: random.chance(0.25) ? 1 : 0,
    reviewNeeds: random.chance(0.25) ? 2 : 0,
    gate: random.chance(0.3) ? random.pick(['activation', 'question', 'manual']) : null,
    beats: random.between(2, 7),
    leavesDaemon: random.chance(0.3),
    sharesResource: random.chance(0.2),
  }));
}

/** Each fault waits for some steps of progress, or for none, so that it falls into the recovery from the last. */
function faultsFrom(random, steps) {
  const kinds = Object.keys(FAULTS);
  const deck = random.shuffle([...kinds, 'worker', 'git', 'git', 'supervisor', 'agent']);
  return deck.slice(0, FAULTS_PER_RUN).map((kind) => {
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
  const rivals = random.shuffle(nodes.map(({ id }) => id)).slice(0, 2);
  return {
    nodes,
    reviews,
    /** Two nodes that pass alone and fail together, so that the later is sent back from its landing. */
    rivals: random.chance(0.4) ? rivals : [],
    setup: random.chance(0.6),
    cap: random.between(2, 4),
    cancelled: random.chance(0.15),
    faults: faultsFrom(random, nodes.length * (5 + 2 * reviews.length)),
    random,
  };
}

const checkOf = (...words) => ['sh "$CHAOS_CAST/check.sh"', ...words].join(' ');

export function graphOf({ nodes, reviews, rivals, setup, cap }) {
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
    execution_policy: { parallel_execution: 'allowed', max_active_groups: cap, reviews },
    agents: { implementer: { use: 'command', command: ['sh', join(CAST, 'agent.sh')] } },
    ...(setup && { workspace: { setup: 'sh "$CHAOS_CAST/setup.sh"', copy: ['.env'] } }),
    verification: { required_checks: [checkOf('tree', ...rivals)] },
    nodes: Object.fromEntries(nodes.map((node) => [node.id, nodeOf(node)])),
  };
}

/** The variables that `cast/agent.sh` reads for a node. */
export const partOf = ({ gate, beats, reviewNeeds, leavesDaemon }) =>
  `asks=${gate === 'question'} beats=${beats} needs=${reviewNeeds} daemon=${leavesDaemon}\n`;
