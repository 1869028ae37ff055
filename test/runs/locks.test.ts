// What may run at once under one state folder.
import { awaiting, checks, isAlive, Site, until } from '../support/cli';
import { makeRepo, tempDir } from '../support/repo';

let site: Site;
let other: Site;
beforeAll(async () => {
  site = await Site.open();
  other = site.beside(makeRepo());
});

const holding = `echo >> $DIR/holding; ${awaiting('go')}`;
const agent = (command: string) => ({ agents: { implementer: { command: `${command}; touch a.txt` } } });
const started = 'echo >> $DIR/started';

test.each([
  [
    "a node's resource",
    { ...agent(holding), nodes: { a: { resources: ['db'] } } },
    { ...agent(started), nodes: { a: { resources: ['db'] } } },
  ],
  [
    "a setup's resource",
    { nodes: { a: checks({ run: holding, resources: ['db'] }) } },
    { workspace: { setup: { run: started, resources: ['db'] } }, nodes: { a: {} } },
  ],
  [
    'the cap on checks, which counts setups',
    { execution_policy: { max_concurrent_checks: 1 }, nodes: { a: checks(holding) } },
    { workspace: { setup: started }, nodes: { a: {} } },
  ],
  [
    'an exclusive node',
    { ...agent(holding), nodes: { a: { exclusive: true } } },
    { ...agent(started), nodes: { a: {} } },
  ],
])(
  '%s makes a job of another repository wait, and say for what, though its worker is down',
  async (_, first, second) => {
    const holder = await site.plan(first).start();
    await until(() => holder.lines('holding').length > 0);
    await other.services();
    await site.cli('down');
    const waiter = await other.plan(second).start();
    const { kind, reason } = await until(async () => (await waiter.status()).stalls[0]);
    expect([kind, reason, waiter.lines('started')]).toEqual(['lock', expect.stringContaining(`run ${holder.id}`), []]);
    // The process that a person can look at, or end.
    const [, pid] = await until(async () => /\(pid (\d+)\)/.exec((await waiter.status()).stalls[0].reason));
    expect([reason, isAlive(Number(pid))]).toEqual([
      expect.stringMatching(/behind (an agent|the check `echo.*`) of a,/),
      true,
    ]);
    holder.open('go');
    expect([(await waiter.watch()).code, (await holder.watch()).code]).toEqual([0, 0]);
  },
);

test("nothing runs beside an exclusive node's agent or checks, not even its own reviewers and setups", async () => {
  const log = `${tempDir()}/log`;
  const logged = (name: string) => `echo start ${name} >> ${log}; sleep 0.2; echo end ${name} >> ${log}`;
  const trial = site.plan({
    agents: {
      implementer: { command: `${logged('exclusive')}; touch a.txt` },
      reviewer: { command: `${logged('review')}; echo '{"verdict":"APPROVED"}' > "$EXECGRAPH_REPORT"` },
    },
    execution_policy: { reviews: ['spec'] },
    workspace: { setup: logged('setup') },
    nodes: { a: { exclusive: true, ...checks(logged('exclusive')) } },
  });
  expect((await trial.run()).code).toBe(0);
  const running = [];
  const { stdout } = await site.shell(`cat ${log}`);
  for (const [event, name] of stdout
    .trim()
    .split('\n')
    .map((line) => line.split(' '))) {
    if (event === 'start') running.push(name);
    else running.splice(running.indexOf(name), 1);
    expect(running.includes('exclusive') ? running : ['exclusive']).toEqual(['exclusive']);
  }
  expect(stdout.match(/end exclusive/g)).toHaveLength(2);
});
