// A small graph, where starting and ending a run weigh most.
import { medianOf, s, timed, times } from '../figures.mjs';
import { node } from '../graphs.mjs';
import { lowerBound } from '../schedules.mjs';
import { Trial } from '../trial.mjs';

const WIDTH = 3;
const MIDDLE = ['c', 'd', 'e'];
const NODES = [node('a', 2), node('b', 2), ...MIDDLE.map((id) => node(id, 2, ['a', 'b'])), node('f', 2, MIDDLE)];
const IDEAL = lowerBound(NODES, WIDTH);

/** The same agents and checks in one folder, with no git, no server and no records. */
function byPlainScript(site) {
  const { agent, dir } = new Trial(site, NODES, { width: WIDTH });
  const work = new Map();
  const carryOut = async ({ id, after }) => {
    await Promise.all(after.map((other) => work.get(other)));
    await site.exec('env', [`EXECGRAPH_NODE=${id}`, ...agent], dir);
    await site.exec('sh', ['-c', `test -f ${id}.txt`], dir);
  };
  for (const one of NODES) work.set(one.id, carryOut(one));
  return Promise.all(work.values());
}

/** `services` is the command, `up` or `down`, that comes before each run. With no `limit`, the row has no target. */
const sixNodes = (services, limit) =>
  async function* (site) {
    await site.up();
    const seconds = await medianOf(3, async () => {
      await site.cli(services);
      return (await new Trial(site, NODES, { width: WIDTH }).run()).seconds;
    });
    const plain = await timed(() => byPlainScript(site));
    yield {
      work: `Six 2 s nodes, three at once, services ${services}`,
      result: `${s(seconds)}, ${times(seconds / IDEAL)} the ideal`,
      ...(limit && { target: `at most ${times(limit)} the ideal of ${IDEAL} s`, met: seconds <= limit * IDEAL }),
      measured: `a plain script with no git and no durability, ${times(plain / IDEAL)}`,
    };
  };

export const six = sixNodes('up', 1.6);
export const cold = sixNodes('down');
