// `npm run bench -- [row…]` prints a Markdown table. It stops with an error if a run's result is wrong.
import { cpus, totalmem, type } from 'node:os';
import { commands } from './rows/commands.mjs';
import { confined } from './rows/confined.mjs';
import { handOff } from './rows/hand-off.mjs';
import { independent } from './rows/independent.mjs';
import { page } from './rows/page.mjs';
import { plans } from './rows/plans.mjs';
import { recovery } from './rows/recovery.mjs';
import { reset } from './rows/reset.mjs';
import { scale as SCALE } from './rows/scale.mjs';
import { cold, six } from './rows/six.mjs';
import { train } from './rows/train.mjs';
import { workspaces } from './rows/workspaces.mjs';
import { withSandbox } from './sandbox.mjs';

const SPEED = {
  six,
  cold,
  'hand-off': handOff,
  plans,
  independent,
  train,
  workspaces,
  reset,
  commands,
  recovery,
  sandbox: confined,
};
const ROWS = new Map(Object.entries({ ...SPEED, ...SCALE, page }));

const asked = process.argv.slice(2).flatMap((name) => (name === 'scale' ? Object.keys(SCALE) : name));
const unknown = asked.filter((name) => !ROWS.has(name));
if (unknown.length > 0) {
  console.error(`There is no row ${unknown.join(', ')}. The rows are ${[...ROWS.keys(), 'scale'].join(', ')}.`);
  process.exit(2);
}

const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);

const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${cpus().length} cores of ${cpus()[0].model}, ${memory}, ${type()}, Node ${process.version}\n`);
printRow('Row', 'Work', 'Result', 'Target', 'Met', 'Baseline');
printRow(...new Array(6).fill('---'));
for (const name of asked.length > 0 ? asked : Object.keys(SPEED)) {
  await withSandbox(async (sandbox) => {
    for await (const { work, result, target, met, measured, simulated } of ROWS.get(name)(sandbox)) {
      const baseline = measured ? `Measured: ${measured}` : `Simulated: ${simulated}`;
      const verdict = target ? [target, met ? 'yes' : 'no'] : ['none', ''];
      printRow(`\`${name}\``, work, result, ...verdict, baseline);
    }
  });
}
