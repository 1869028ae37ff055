import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { choosePorts } from '../../src/temporal/server/ports';
import { gates, Site } from '../support/cli';
import { makeRepo } from '../support/repo';
import { expectProven, guarded, onServer, refOf, SHARED, team } from './team';

test('a whole run works on an external server with a namespace', async () => {
  const site = await Site.open(makeRepo(), onServer());
  const run = site.plan(guarded({ a: {}, b: { depends_on: ['a'] } }, { reviews: ['combined'] }));
  try {
    expectProven(site.repo, run, (await run.run()).json);
    expect(existsSync(join(site.env.EXECGRAPH_HOME, 'server'))).toBe(false);
  } finally {
    await site.close();
  }
});

test('two hosts each do part of a run, and either can read it and answer its gates', async () => {
  const { remote, first, second } = await team();
  const { grpc: port } = await choosePorts({});
  await Promise.all([first.start(), second.start(`--metrics=${port}`)]);
  first.repo.commit({ 'unpushed.txt': 'Only the first host has this.\n' });
  const before = [first.repo.state(), second.repo.state()];
  const asking = (id: string, other: string) => [
    {
      write: { [`${id}.txt`]: 'draft\n' },
      open: id,
      waitFor: other,
      report: { status: 'NEEDS_CONTEXT', question: '?' },
    },
    { usual: true as const, report: { status: 'DONE', summary: `What ${id} did.` } },
  ];
  const run = first.site.plan(guarded({ a: {}, b: {}, c: { depends_on: ['a', 'b'] } }, { reviews: ['combined'] }), {
    a: asking('a', 'b'),
    b: asking('b', 'a'),
  });
  expect((await run.run(...SHARED)).code).toBe(3);

  // Each host sees the other's unlanded work, and answers for it.
  const [ofFirst, ofSecond] = [first, second].map((host) => host.calls(run)[0].name);
  expect(gates((await second.site.cli('status', '--json')).json)).toEqual(['a/1 question', 'b/1 question']);
  for (const [host, node] of [
    [first, ofSecond],
    [second, ofFirst],
  ]) {
    expect((await host.cli(run, 'diff', node)).stdout).toContain(`+++ b/${node}.txt\n@@ -0,0 +1 @@\n+draft`);
    expect(await host.cli(run, 'answer', node, 'Go on.')).toMatchObject({ code: 0 });
  }
  const { json: status } = await second.cli(run, 'watch', '--json');
  expectProven(remote, run, status);
  for (const node of ['a', 'b']) expect(new Set(run.calls(node).map(({ cwd }) => cwd)).size).toBe(1);
  expect(run.calls('c')[0].prompt).toMatch(/What a did[^]*What b did/);
  expect(remote.git('for-each-ref', refOf(run, 'work'), refOf(run, 'candidates'))).toBe('');

  const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  expect(metrics).toMatch(/^temporal_activity_schedule_to_start_latency_count\{.*namespace="team"/m);

  await Promise.all([first.kill(), second.kill()]);
  const seen = await Promise.all(
    [first, second].map(async (host) => ({
      status: (await host.cli(run, 'status', '--json')).json,
      branch: host.repo.git('rev-parse', run.branch),
      diff: (await host.cli(run, 'diff')).stdout,
      report: (await host.cli(run, 'report')).stdout,
    })),
  );
  expect(seen[1]).toEqual(seen[0]);
  expect(seen[0]).toMatchObject({ status: { state: 'done', branch_lags: false }, branch: status.tip });
  expect(seen[0].diff).toMatch(/\+a\n[^]*\+b\n[^]*\+c\n/);
  expect(seen[0].report).toMatch(/What a did[^]*What b did/);
  expect([first.repo.state(), second.repo.state()]).toEqual(before);
});
