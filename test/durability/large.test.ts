// However much is said in a run, what Temporal stores of it stays small.
import { Client, Connection } from '@temporalio/client';
import { checks, gates, Site, until } from '../support/cli';
import { noise } from '../support/credentials';

let site: Site;
let client: Client;
beforeAll(async () => {
  site = await Site.open();
  const { address } = (await site.services()).server;
  const channelArgs = { 'grpc.max_receive_message_length': -1 };
  client = new Client({ connection: await Connection.connect({ address, channelArgs }) });
});
afterAll(() => client.connection.close());

function payloadSizes(value: any): number[] {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return [];
  return value.metadata && value.data ? [value.data.length] : Object.values(value).flatMap(payloadSizes);
}

async function largestPayload(run: string): Promise<number> {
  const sizes = [];
  for await (const { workflowId, runId } of client.workflow.list()) {
    if (workflowId.startsWith(`${run}@`))
      sizes.push(...payloadSizes(await client.workflow.getHandle(workflowId, runId).fetchHistory()));
  }
  expect(sizes.length).toBeGreaterThan(20);
  return Math.max(...sizes);
}

test('nodes wait at gates with the largest reports and reviews, outlast their worker, and land', async () => {
  const many = (seed: string, make: (text: string) => unknown) =>
    Array.from({ length: 50 }, (_, n) => make(noise(`${seed} ${n}`, 4000)));
  const finding = (text: string) => ({
    severity: 'minor',
    claim: text,
    command: text.toLowerCase(),
    output: text.toUpperCase(),
  });
  const ids = ['a', 'b', 'c'];
  const script = ids.flatMap((id) => [
    [
      id,
      [{ usual: true, report: { status: 'DONE', concerns: many(id, String), assumptions: many(`${id}2`, String) } }],
    ],
    ...['spec', 'quality'].map((review) => [
      `${id}:${review}`,
      [{ report: { verdict: 'APPROVED', findings: many(id + review, finding) } }],
    ]),
  ]);
  const nodes = Object.fromEntries(ids.map((id) => [id, checks({ manual: 'Look.' })]));
  const trial = site.plan({ execution_policy: { reviews: ['spec', 'quality'] }, nodes }, Object.fromEntries(script));
  expect(gates((await trial.run()).json)).toHaveLength(3);
  await site.cli('down');
  for (const id of ids) expect((await trial.cli('approve', id)).code).toBe(0);
  expect((await trial.watch()).code).toBe(0);
  expect((await trial.cli('report', '--json')).json.nodes[2].evidence.findings).toHaveLength(100);
  expect(await largestPayload(trial.id)).toBeLessThanOrEqual(64 * 1024);
});

test('a burst of the longest answers holds up no later one', async () => {
  const trial = site.plan(
    { nodes: { a: {} } },
    { a: [{ report: { status: 'NEEDS_CONTEXT', question: 'Which?' } }, { usual: true }] },
  );
  const run = client.workflow.getHandle((await trial.run()).json.workflow_id);
  const answer = (n: number) => run.signal('decide', { gate: 'a/0', action: 'answer', text: noise(`${n}`, 20_000) });
  for (let batch = 0; batch < 6; batch++)
    await Promise.all(Array.from({ length: 50 }, (_, n) => answer(50 * batch + n)));
  await until(async () => (await trial.status()).signals === 300);
  expect((await trial.steer('answer', 'a', 'This one.')).code).toBe(0);
  expect(await largestPayload(trial.id)).toBeLessThanOrEqual(512 * 1024);
});
