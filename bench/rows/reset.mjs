// Bringing a used workspace to another commit, against filling a new one. No command does only that, so this row calls
// the code itself.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { median, ms, timed, times } from '../figures.mjs';

const [FILES, CHANGED, ROUNDS] = [20_000, 100, 5];
const MODULES = ['workspaces/check-out', 'workspaces/pool', 'workspaces/pool-locks', 'git/pinned-refs'];

async function loadSource(sandbox) {
  const outfile = join(sandbox.dir, 'workspaces.cjs');
  const contents = MODULES.map((name) => `export * from './${name}';`).join('\n');
  const stdin = { contents, resolveDir: join(import.meta.dirname, '../../src') };
  await build({ stdin, outfile, bundle: true, platform: 'node', logLevel: 'warning' });
  return createRequire(import.meta.url)(outfile);
}

export async function* reset(sandbox) {
  const { acquireWorkspace, checkOut, pinRefs, PoolLocks } = await loadSource(sandbox);
  const paths = Array.from({ length: FILES }, (_, number) => `src/${number % 200}/${number}.txt`);
  const filled = (names, text) => Object.fromEntries(names.map((path) => [path, `${text} ${path}\n`]));
  const [committed, edited] = [paths.slice(0, CHANGED), paths.slice(-CHANGED)];
  const added = edited.map((path) => `${path}.log`);
  sandbox.commit(filled(paths, 'base'));
  sandbox.git('gc', '--quiet');
  const base = sandbox.git('rev-parse', 'HEAD');
  const refs = { root: sandbox.repo, gitDir: join(sandbox.repo, '.git'), run: 'bench', env: sandbox.env };
  const pinned = await pinRefs(refs, base);
  const pool = { refs, base, pinned, dir: join(sandbox.dir, 'pool'), locks: new PoolLocks(), copy: [], setup: [] };
  const used = await acquireWorkspace(pool, 'used');
  await checkOut(pool, used, base);

  // Alternate the two, so that a change in the machine's load affects both.
  const [resets, fills] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    sandbox.commit(filled(committed, round));
    const commit = sandbox.git('rev-parse', 'HEAD');
    sandbox.write(filled([...edited, ...added], 'left behind'), used.path);
    resets.push(await timed(() => checkOut(pool, used, commit)));
    const fresh = await acquireWorkspace(pool, `new ${round}`);
    fills.push(await timed(() => checkOut(pool, fresh, commit)));
    const read = ({ path }) => [...committed, ...edited].map((name) => readFileSync(join(path, name), 'utf8'));
    assert.deepEqual(read(used), read(fresh));
    assert(!added.some((path) => existsSync(join(used.path, path))));
  }
  const ratio = median(resets) / median(fills);
  yield {
    work: `A used workspace of 20,000 files to a new commit: ${CHANGED} files changed, ${CHANGED} edited, ${CHANGED} left behind`,
    result: `${ms(median(resets))}, ${times(ratio)} the baseline`,
    target: `at most ${times(1)}`,
    met: ratio <= 1,
    measured: `filling a new workspace, ${ms(median(fills))}`,
  };
}
