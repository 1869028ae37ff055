// `npm run test:agents`: installs the pinned agents, then runs their tests where only loopback can be reached.
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { fetchTemporal } from '../support/fetch-temporal.mjs';

const PROGRAMS = 'test/agents/programs';
const LOCK = `${PROGRAMS}/package-lock.json`;
const INSTALLED_LOCK = `${PROGRAMS}/node_modules/.installed`;

if (!existsSync(INSTALLED_LOCK) || !readFileSync(INSTALLED_LOCK).equals(readFileSync(LOCK))) {
  console.log('Installing the pinned agents (over 1 GB)…');
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: PROGRAMS, stdio: 'inherit' });
  copyFileSync(LOCK, INSTALLED_LOCK);
}

fetchTemporal();

const withLoopback = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
const isolation = ['-n', '-rn']
  .map((flags) => ['unshare', flags, ...withLoopback])
  .find(([program, ...args]) => spawnSync(program, [...args, 'true']).status === 0);
if (!isolation) console.warn('No network namespace can be made here, so the agents could reach the network.');

const jest = ['node_modules/.bin/jest', '--config', 'test/agents/jest.config.js', ...process.argv.slice(2)];
const [program, ...args] = [...(isolation ?? []), ...jest];
process.exitCode = spawnSync(program, args, { stdio: 'inherit' }).status ?? 1;
