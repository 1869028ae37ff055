// A small graph, where the cost of starting and ending a run shows most.
import { medianOf, s, timed, times } from '../figures.mjs';
import { node } from '../graphs.mjs';
import { lowerBound } from '../schedules.mjs';
import { TimedRun } from '../timed-run.mjs';

const WIDTH = 3;
const MIDDLE = ['c', 'd', 'e'];
const NODES = [node('a', 2), node('b', 2), ...MIDDLE.map((id) => node(id, 2, ['a', 'b'])), node('f', 2, MIDDLE)];
const IDEAL = lowerBound(NODES, WIDTH);

/** The same agents and checks in one folder, with no git, no server and no records. */
function byPlainScript(sandbox) {
  const { agent, dir } = new TimedRun(sandbox, NODES, { width: WIDTH });
  const work = new Map();
  const runNode = async ({ id, after }) => {
    await Promise.all(after.map((other) => work.get(other)));
    await sandbox.output('env', [`EXECGRAPH_NODE=${id}`, ...agent], { cwd: dir });
    await sandbox.output('sh', ['-c', `test -f ${id}.txt`], { cwd: dir });
  };
  for (const one of NODES) work.set(one.id, runNode(one));
  return Promise.all(work.values());
}

/** `services` is the command, `up` or `down`, that comes before each run. With no `limit`, the row has no target. */
const sixNodes = (services, limit) =>
  async function* (sandbox) {
    await sandbox.up();
    const seconds = await medianOf(3, async () => {
      await sandbox.cli(services);
      return (await new TimedRun(sandbox, NODES, { width: WIDTH }).measure()).seconds;
    });
    const plain = await timed(() => byPlainScript(sandbox));
    yield {
      work: `Six 2 s nodes, three at once, services ${services}`,
      result: `${s(seconds)}, ${times(seconds / IDEAL)} the ideal`,
      ...(limit && { target: `at most ${times(limit)} the ideal of ${IDEAL} s`, met: seconds <= limit * IDEAL }),
      measured: `a plain script with no git and no durability, ${times(plain / IDEAL)}`,
    };
  };

export const six = sixNodes('up', 1.6);
export const cold = sixNodes('down');
