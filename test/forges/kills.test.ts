// `kill -9` at calls that a seed chooses, from the opening of a request on the real Gitea to its merge.
// EXECGRAPH_KILL_SEEDS=1,2,3 runs those seeds, each with more kills, and prints what they killed.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { type Result, until } from '../support/cli';
import { Repo, tempDir } from '../support/repo';
import { Desk } from './pr-support';
import { FORGES, type TestForge } from './support';
import { type CallKind, type Held, HeldCalls, type Point } from './support/held-calls';

const GIVEN = process.env.EXECGRAPH_KILL_SEEDS?.split(',').map(Number);
const [SEEDS, KILLS_IN_A_STAGE] = GIVEN ? [GIVEN, 3] : [[55], 1];

/** The caller is the `pr` command, a step of the workflow, or the worker when it works on a follow-up. */
const VICTIMS = [
  ['caller'],
  ['caller', 'call'],
  ['worker'],
  ['worker', 'caller', 'call'],
  ['worker', 'server'],
  ['worker', 'server', 'caller'],
] as const;
type Kill = Point & { victims: (typeof VICTIMS)[number] };

/** About how many calls of each kind a stage makes if nothing is killed. */
const CALLS = {
  open: { client: 8, post: 1, git: 25, push: 1 },
  job: { client: 25, post: 2, git: 135, push: 1 },
  comment: { client: 25, post: 2, git: 135, push: 1 },
  merge: { client: 2, git: 1 },
};

function killsOf(seed: number): Record<keyof typeof CALLS, Kill[]> {
  const stages = Object.entries(CALLS).map(([stage, calls]) => {
    const kill = Object.entries(calls).map(([kind, most]) => ({
      weight: kind === 'push' ? 1 : 3,
      arbitrary: fc.record<Kill>({
        kind: fc.constant(kind as CallKind),
        number: fc.integer({ min: 1, max: most }),
        when: fc.constantFrom('before', 'after'),
        victims: fc.constantFrom(...VICTIMS),
      }),
    }));
    const size = { minLength: KILLS_IN_A_STAGE, maxLength: KILLS_IN_A_STAGE };
    return [stage, fc.uniqueArray(fc.oneof(...kill), { ...size, selector: (one) => `${one.kind} ${one.number}` })];
  });
  return fc.sample(fc.record<any>(Object.fromEntries(stages)), { seed, numRuns: 1, unbiased: true })[0];
}

let forge: TestForge;
beforeAll(async () => void (forge = await FORGES.gitea()));
afterAll(() => forge?.close());

test.concurrent.each(SEEDS)(
  'seed %d gives no second request, follow-up or reply',
  async (seed) => {
    const kills = killsOf(seed);
    const calls = new HeldCalls<Kill>(forge.env.PATH);
    const desk = await Desk.open('gitea', { ...forge, env: { PATH: calls.PATH } });
    const { site, project } = desk;
    const trial = desk.plan({}, { nodes: { a: {} } });
    await trial.run();

    const thrown: string[] = [];
    // From their records, since a command that names them would also start them.
    const pidIn = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8')).process.pid;
    function kill({ point, pid, caller, args, release }: Held<Kill>): void {
      const worker = pidIn(trial.stateDir(), '../../worker/worker.json');
      const pids = { call: pid, caller, worker, server: pidIn(site.env.EXECGRAPH_HOME, 'server/server.json') };
      // A process that has died already is no kill, and its id may be another's.
      const commandOf = (one: number) =>
        spawnSync('ps', ['-o', 'args=', '-p', String(one)], { encoding: 'utf8' }).stdout;
      const by = caller === worker ? 'worker' : /cli\.js pr --step/.test(commandOf(caller)) ? 'step' : 'command';
      const victims = point.victims.filter(
        (name) => pids[name] > 1 && /cli\.js|temporal|execgraph-test/.test(commandOf(pids[name])),
      );
      spawnSync('kill', ['-9', ...victims.map((name) => String(pids[name]))]);
      release();
      const what = args
        .replace(/^-C .*? -c /, '-c ')
        .replace(/-c \S+ |--login\S+ |--include /g, '')
        .slice(0, 70);
      if (victims.length > 0)
        thrown.push(`${victims.join('+')} ${point.when} ${point.kind} ${point.number} of the ${by}: ${what}`);
    }
    /** Kills at each point that is reached meanwhile. */
    async function killingUntil<T>(look: () => Promise<T> | T): Promise<T> {
      for (;;) {
        const { held, found } = await until(async () => {
          const [held, found] = [calls.held(), await look()];
          return (held ?? found) && { held, found };
        }).catch(async (error) => {
          const shown = await site.cli('status');
          throw new Error([error.message, ...thrown, shown.stdout, shown.stderr].join('\n'));
        });
        if (!held) return found;
        kill(held);
      }
    }

    // The command is given again until it succeeds. After that no command helps: it must come back by itself.
    calls.holdAt(kills.open);
    for (let result: Result; result?.code !== 0;) {
      const before = thrown.length;
      result = undefined;
      void site.cli('pr', ...desk.flags, '--follow', '--detach', '--unattended').then((ended) => (result = ended));
      await killingUntil(() => result);
      if (thrown.length === before) expect(result).toMatchObject({ code: 0 });
    }
    const [{ number }] = await project.requests();
    const untilSaid = async (count: number) => {
      await killingUntil(async () => (await project.said(number)).length >= count);
      return project.tip(trial.branch);
    };

    calls.holdAt(kills.job);
    await project.setJob(await project.tip(trial.branch), { name: 'test', state: 'failed' });
    const mended = await untilSaid(1);

    calls.holdAt(kills.comment);
    const comments = [{ path: 'a.txt', line: 1, body: 'Why?' }];
    await project.review(number, { by: 'writer', verdict: 'commented', body: '', comments });
    const answered = await untilSaid(2);
    // A step that was killed after its post is taken again, and the merge must not spare it that.
    await killingUntil(async () => (await trial.status()).pull_request.proposals[1]?.state === 'answered');

    calls.holdAt(kills.merge);
    await project.merge(number);
    await killingUntil(() => trial.lines('notices').includes('pull_request'));
    calls.holdAt([]);
    while (calls.held()) calls.held().release();
    if (GIVEN) process.stdout.write(thrown.map((one) => `Seed ${seed} killed ${one}\n`).join(''));

    expect(thrown.length).toBeGreaterThanOrEqual(2 * KILLS_IN_A_STAGE);
    expect(await project.requests()).toMatchObject([{ state: 'merged' }]);
    expect(await project.said(number)).toEqual([
      { body: expect.stringMatching(`^CI failed.*Answered in ${mended}`) },
      { path: 'a.txt', body: expect.stringMatching(`^Answered in ${answered}`) },
    ]);
    const merged = new Repo(join(tempDir(), 'merged'));
    site.repo.git('clone', '--quiet', project.cloneUrl, merged.root);
    // A second follow-up would be on a branch here, even if it was never pushed.
    for (const repo of [merged, site.repo]) {
      const nodes = repo.git('log', '--branches', '--format=%(trailers:key=Execgraph-Node,valueonly)');
      expect(nodes.split('\n').filter(Boolean).sort()).toEqual(['a', 'followup-1', 'followup-2']);
    }
    expect(merged.git('rev-parse', 'main^2', 'main^2^')).toBe(`${answered}\n${mended}`);
  },
  20 * 60_000,
);
