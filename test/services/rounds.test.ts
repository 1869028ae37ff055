// The worker's rounds, and what commands conclude when it makes none.
import { utimesSync } from 'node:fs';
import { stallsOf } from '../../src/api/stalls';
import { thisProcess } from '../../src/os/processes';
import { recordRun, runOf } from '../../src/store/runs';
import { recordWorker, workerFile } from '../../src/worker/record';
import { makeRounds } from '../../src/worker/rounds';
import { until } from '../support/cli';
import { tempDir } from '../support/repo';

process.env.EXECGRAPH_HOME = tempDir();

const newRepository = () => ({ root: tempDir(), gitDir: tempDir(), key: 'test', dir: tempDir() });
/** A shared run counts as open before this host has its status. */
const openRun = (repo, id: string) => recordRun(runOf(repo, id, { workflowId: id, createdAt: '', remote: 'origin' }));

test('a visit to one run that never ends holds up no other, and is not begun twice', async () => {
  const repo = newRepository();
  for (const id of ['hangs', 'moves']) await openRun(repo, id);
  const asked = { hangs: 0, moves: 0 };
  const describe = (id: string) => {
    asked[id]++;
    return id === 'hangs' ? new Promise(() => {}) : Promise.resolve({ status: { name: 'RUNNING' }, raw: {} });
  };
  const client = {
    withDeadline: (_, call) => call(),
    workflow: { getHandle: (id) => ({ describe: () => describe(id) }) },
  };
  const stop = new AbortController();
  const rounds = makeRounds({ repo, client, storeOf: () => ({ commitRecords: async () => {} }) } as any, stop.signal);
  // A visit asks twice.
  await until(() => asked.moves > 4).finally(() => stop.abort());
  await rounds;
  expect(asked.hangs).toBe(1);
});

test('a worker that has long waited for its server is shown with that server', async () => {
  const repo = newRepository();
  const run = await openRun(repo, 'shop-1');
  const age = { version: '1.0.0', sourceTime: 1 };
  const server = 'temporal.example.test:7233 (namespace team)';
  await recordWorker(repo, {
    state: 'starting',
    process: thisProcess(),
    mode: 'foreground',
    build: '',
    age,
    server,
    remotes: [],
  });
  expect(stallsOf(run, { state: 'running' })).toEqual([]);
  utimesSync(workerFile(repo, 'worker.json'), 1, 1);
  expect(stallsOf(run, { state: 'running' })).toEqual([
    { kind: 'service', reason: expect.stringContaining(`still waits for ${server}`) },
  ]);
});
