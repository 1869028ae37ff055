// The disk that holds the server's database, the workspaces and the logs fills up in mid-run.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checks, CLI, exec, gates, isAlive, Site, until } from '../support/cli';
import { beforeRemoval, tempDir } from '../support/repo';

// A small disk of its own takes a mount namespace, which only Linux has, and not for every user.
const canMount = spawnSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'tmpfs', '/tmp']).status === 0;

async function onSmallDisk() {
  const disk = tempDir();
  const holder = spawn('unshare', ['-Urm', 'sh', '-c', 'mount -t tmpfs -o size=20g tmpfs "$0"; echo; cat', disk]);
  await once(holder.stdout, 'data');
  beforeRemoval(async () => holder.stdin.end());
  const site = await Site.open(undefined, { EXECGRAPH_HOME: join(disk, 'state') });
  const enter = ['-t', `${holder.pid}`, '-U', '-m', '--preserve-credentials', 'env', '-C', site.repo.root];
  site.cliWith = (_, ...args) =>
    exec('nsenter', [...enter, process.execPath, CLI, ...args], { cwd: '/', env: site.env });
  const filler = `/proc/${holder.pid}/root${disk}/filler`;
  // It starts out large, or `run` would refuse it.
  const fill = () => {
    execFileSync('nsenter', [...enter, 'mount', '--options-mode=ignore', '-o', 'remount,size=32m', disk]);
    expect(() => writeFileSync(filler, Buffer.alloc(40e6))).toThrow('ENOSPC');
  };
  return { site, fill, free: () => rmSync(filler) };
}

(canMount ? test : test.skip)('a run outlasts a full disk, with no agent called again and no work lost', async () => {
  const { site, fill, free } = await onSmallDisk();
  const trial = site.plan({ nodes: { a: checks('test -s a.txt') } }, { a: [{ usual: true, waitFor: 'go' }] });
  await trial.start();
  const agent = await until(() => trial.calls()[0]);
  fill();
  trial.open('go');
  await until(() => !isAlive(agent.pid));

  const watching = trial.watch();
  let said = '';
  watching.child.stderr.on('data', (text) => (said += text));
  await until(() => said.includes('is full'));
  free();
  const { code, json } = await watching;
  expect([code, gates(json), trial.calls().length, trial.landed()]).toEqual([0, [], 1, ['a']]);
});
