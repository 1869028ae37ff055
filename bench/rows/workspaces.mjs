// A large repository with a slow setup.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { s, timed } from '../figures.mjs';
import { wide } from '../graphs.mjs';
import { lowerBound } from '../schedules.mjs';
import { TimedRun } from '../timed-run.mjs';

const [COUNT, WIDTH, FILES] = [20, 5, 20_000];
const [AGENT_SECONDS, SETUP_SECONDS] = [3, 10];

export async function* workspaces(sandbox) {
  const paths = Array.from({ length: FILES }, (_, number) => `src/${number % 200}/${number}.txt`);
  sandbox.commit({ '.gitignore': 'installed\n', ...Object.fromEntries(paths.map((path) => [path, `${path}\n`])) });
  sandbox.git('gc', '--quiet');
  await sandbox.up();
  const log = join(sandbox.dir, 'setups');
  const setup = `sleep ${SETUP_SECONDS} && touch installed && pwd >> '${log}'`;
  const nodes = wide(COUNT, AGENT_SECONDS).map((one) => ({
    ...one,
    verification: { required_checks: [`test -f installed && test -f ${one.id}.txt`] },
  }));
  const run = await new TimedRun(sandbox, nodes, { width: WIDTH, workspace: { setup } }).measure();
  const setups = readFileSync(log, 'utf8').trimEnd().split('\n');
  const folders = new Set(setups).size;

  const clone = await timed(() => sandbox.git('clone', '--quiet', '--shared', '.', join(sandbox.dir, 'fresh')));
  const fresh = nodes.map((one) => ({ ...one, seconds: clone + SETUP_SECONDS + one.seconds }));
  const wait = Math.min(...nodes.map(({ id }) => run.when(id, 'started'))) - run.began;
  const closing = run.finished - Math.max(...nodes.map(({ id }) => run.when(id, 'ended')));
  yield {
    work: `${COUNT} nodes of ${AGENT_SECONDS} s, five at once, 20,000 files, a ${SETUP_SECONDS} s setup`,
    result: `${s(run.seconds)}, ${setups.length} setups in ${folders} workspaces, first agent after ${s(wait)}, end ${s(closing)} after the last`,
    target: 'one setup per workspace, and faster',
    met: setups.length === folders && run.seconds < lowerBound(fresh, WIDTH),
    simulated: `a fresh workspace per node (a clone measured at ${s(clone)}) and no other overhead, ${s(lowerBound(fresh, WIDTH))}`,
  };
}
