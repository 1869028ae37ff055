// `npm run test:sandbox`. Root would pass where others are refused, so it runs the tests as nobody, with only loopback.
import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, rmdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fetchTemporal } from '../support/fetch-temporal.mjs';

const JEST = ['node_modules/.bin/jest', '--testPathIgnorePatterns=/node_modules/', '--roots=test/sandbox'];
const AS_NOBODY =
  'ip link set lo up && mount --bind . "$1" && cd "$1" && shift && exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"';

const run = (program, args, env) => spawnSync(program, args, { stdio: 'inherit', env }).status ?? 1;

/** The project, Node and Temporal's server may all be in root's home, which nobody can't enter. */
function runAsNobody(args) {
  const folder = mkdtempSync(join(tmpdir(), 'execgraph-nobody-'));
  const [project, bin, home] = ['project', 'bin', 'home'].map((name) => join(folder, name));
  for (const one of [project, bin, home]) mkdirSync(one);
  chmodSync(folder, 0o755);
  chmodSync(home, 0o777);
  for (const [name, path] of Object.entries({ node: process.execPath, temporal: fetchTemporal() })) {
    copyFileSync(path, join(bin, name));
    chmodSync(join(bin, name), 0o755);
  }
  const env = { HOME: home, PATH: `${bin}:/usr/bin:/bin:/usr/sbin:/sbin` };
  try {
    return run('unshare', ['--mount', '--net', 'sh', '-c', AS_NOBODY, 'sh', project, 'node', ...args], env);
  } finally {
    rmdirSync(project);
    rmSync(folder, { recursive: true });
  }
}

const args = [...JEST, ...process.argv.slice(2)];
process.exitCode = process.getuid() === 0 ? runAsNobody(args) : run(process.execPath, args);
