import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { awaiting, checks, isAlive, until } from '../support/cli';
import { expectProven, guarded, hasTimedOut, refOf, SHARED, SOON_LOST, team } from './team';

/** A node whose first call is saved and fails its check, and whose second is still at work when a host is lost. */
const mended = (id: string) => checks(`grep -q mended ${id}.txt`);
const mending = (id: string) => [
  { write: { [`${id}.txt`]: 'saved\n' } },
  { waitFor: `second ${id}`, sh: `echo mended by the second call >> ${id}.txt` },
  { waitFor: `third ${id}`, sh: `echo mended by the third call >> ${id}.txt` },
];

async function twoAtWork() {
  const hosts = await team();
  await Promise.all([hosts.first.start(), hosts.second.start()]);
  const graph = guarded({ a: mended('a'), b: mended('b'), c: { depends_on: ['a', 'b'] } });
  const run = await hosts.first.site.plan(graph, { a: mending('a'), b: mending('b') }).start(...SOON_LOST);
  await until(() => run.calls().length === 4);
  return { ...hosts, run };
}

test('when the host that started the run is killed for good, its node goes on from its last saved commit', async () => {
  const { remote, run, first: lost, second: survivor } = await twoAtWork();
  const [moved, stayed] = [lost, survivor].map((host) => host.calls(run)[0].name);
  await lost.kill();
  rmSync(lost.repo.root, { recursive: true });
  run.open(`second ${stayed}`);
  run.open(`third ${moved}`);

  const { json: status } = await survivor.cli(run, 'watch', '--json');
  expectProven(remote, run, status);
  const read = (id: string) => survivor.repo.git('show', `${run.branch}:${id}.txt`);
  expect([read(moved), read(stayed)]).toEqual(['saved\nmended by the third call', 'saved\nmended by the second call']);
  expect([moved, stayed, 'c'].map((id) => run.calls(id).length)).toEqual([3, 2, 1]);
  expect(run.calls(moved)[2].prompt).toContain('was lost');
  expect((await survivor.cli(run, 'report')).stdout).toContain('A host was lost');
});

test('when a host is killed for good at the head of the train, the commit behind is checked anew', async () => {
  const { remote, first: survivor, second: lost } = await team();
  await Promise.all([survivor.start(), lost.start()]);
  const graph = guarded({ a: {}, b: {} });
  const onLost = `case "$PWD $EXECGRAPH_NODE" in '${lost.site.env.EXECGRAPH_HOME}'*' '[ab])`;
  graph.verification.required_checks.unshift(`${onLost} echo >> '$DIR/stuck'; ${awaiting('never')};; esac`);
  const script = { a: [{ usual: true as const, waitFor: 'a' }], b: [{ usual: true as const, waitFor: 'b' }] };
  const run = await survivor.site.plan(graph, script).start(...SOON_LOST);
  await until(() => run.calls().length === 2);
  const [ahead, behind] = [lost, survivor].map((host) => host.calls(run)[0].name);
  run.open(ahead);
  await until(() => run.lines('stuck').length > 0);
  run.open(behind);
  await until(() => run.lines('checked').length === 2);
  expect(survivor.repo.files(run.lines('checked')[1])).toEqual(['README.md', 'a.txt', 'b.txt']);
  await lost.kill();

  expectProven(remote, run, (await run.watch()).json);
  expect([run.landed(), run.calls().length]).toEqual([[behind, ahead], 2]);
});

test('what a frozen host finishes when it comes back is kept, and does not land', async () => {
  const { remote, run, first: frozen, second: other } = await twoAtWork();
  const [{ name: moved, pid }, { name: stayed }] = [frozen, other].map((host) => host.calls(run)[1]);
  frozen.freeze();
  run.open(`second ${stayed}`);
  await until(() => run.calls(moved).length === 3);

  // Its agent ends first, so its worker wakes to a finished job, and saves that.
  run.open(`second ${moved}`);
  frozen.thawJobs();
  await until(() => !isAlive(pid));
  frozen.thaw();
  const late = () => remote.git('show', `${refOf(run, `work/${moved}`)}:${moved}.txt`);
  await until(() => late().includes('second call'));
  for (const host of [frozen, other]) expect((await host.cli(run, 'diff', moved)).stdout).toMatch(/@@\n\+saved\n$/);

  run.open(`third ${moved}`);
  expectProven(remote, run, (await frozen.cli(run, 'watch', '--json')).json);
  expect(run.read(`${moved}.txt`)).toBe('saved\nmended by the third call');
  expect(late()).toBe('saved\nmended by the second call');
});

test('a landing that a frozen host had begun is made by another, and its late push changes nothing', async () => {
  const { remote, first: frozen, second: other } = await team();
  await frozen.start();
  frozen.holdLandings();
  const run = await frozen.site.plan(guarded({ a: {}, b: { depends_on: ['a'] } })).start(...SOON_LOST);
  await until(() => frozen.isHoldingLanding);
  const decided = remote.git('rev-parse', refOf(run, 'work/a'));
  frozen.freeze();
  await other.start();
  const { json: status } = await other.cli(run, 'watch', '--json');
  expectProven(remote, run, status);
  expect(status.nodes[0].commit).toBe(decided);
  expect(run.calls().map(({ name }) => name)).toEqual(['a', 'b']);

  const refs = () => remote.git('for-each-ref', ...['tip', 'status', 'accounts'].map((name) => refOf(run, name)));
  const before = refs();
  rmSync(join(frozen.dir, 'hold'));
  frozen.thaw();
  await until(() => !frozen.hasWorkspaces(run));
  expect((await run.status()).state).toBe('done');
  expect([refs(), run.landed()]).toEqual([before, ['a', 'b']]);
});

test('a lost host that gets its node back stops its earlier agent first', async () => {
  const { remote, first: host } = await team();
  await host.start();
  const script = { a: [{ write: { 'a.txt': 'unsaved\n' }, waitFor: 'never' }] };
  const run = await host.site.plan(guarded({ a: {} }), script).start(...SOON_LOST);
  const { pid } = await until(() => run.calls()[0]);
  run.setScript({ a: [{ sh: `! kill -0 ${pid} && echo anew >> a.txt` }] });
  const status = await run.status();
  host.worker.child.kill('SIGSTOP');
  await until(() => hasTimedOut(status, 'a'));
  host.thaw();
  expectProven(remote, run, (await run.watch()).json);
  expect([run.calls().length, run.read('a.txt')]).toEqual([2, 'anew']);
  expect(remote.git('show', `${refOf(run, 'work/a')}:a.txt`)).toBe('unsaved');
});

test("a worker that is back in time adopts the run's own check, which no other host repeats", async () => {
  const { first, second } = await team();
  await first.start();
  const run = first.site.plan({
    ...checks(`test -e a.txt || echo base >> '$DIR/checks'; ${awaiting('go')}`),
    nodes: { a: {} },
  });
  await run.start(...SHARED);
  await until(() => run.lines('checks').length === 1);
  await second.start();
  first.worker.child.kill();
  await first.worker;
  await first.start();
  run.open('go');
  expect((await run.watch()).json.state).toBe('done');
  expect(run.lines('checks')).toEqual(['base']);
});
