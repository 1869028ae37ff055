// Compares one shared queue, longest node first, with splitting the list of nodes into fixed chunks.
import assert from 'node:assert/strict';
import { s } from '../figures.mjs';
import { node } from '../graphs.mjs';
import { TimedRun } from '../timed-run.mjs';

const WIDTH = 3;
const CHUNK = 3;
/** Two runs of the same graph differ by about this much. */
const NOISE = 1.05;
const CASES = [
  { name: 'skewed', sizes: [1, 1, 1, 1, 2, 4, 1, 3, 6], target: 'faster', allowed: 1 / NOISE },
  { name: 'even', sizes: new Array(9).fill(2), target: 'no slower, within 5%', allowed: NOISE },
];

export async function* independent(sandbox) {
  await sandbox.up();
  for (const { name, sizes, target, allowed } of CASES) {
    const nodes = sizes.map((seconds, index) => ({ ...node(`n${index}`, seconds), estimate: `${seconds}s` }));
    const inChunks = nodes.map((one, index) => ({ ...one, after: index % CHUNK === 0 ? [] : [`n${index - 1}`] }));
    const queue = await new TimedRun(sandbox, nodes, { width: WIDTH }).measure();
    const chunks = await new TimedRun(sandbox, inChunks, { width: WIDTH }).measure();
    // The same order needs no assertion here: `verify` checked that each status lists the nodes in the graph's order.
    assert.equal(queue.tree, chunks.tree);
    yield {
      work: `Nine independent nodes of ${name} sizes, three at once`,
      result: `${s(queue.seconds)}, same tree and order`,
      target,
      met: queue.seconds <= chunks.seconds * allowed,
      measured: `three fixed chunks, run as three chains, ${s(chunks.seconds)}`,
    };
  }
}
