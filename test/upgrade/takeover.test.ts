// A released build leaves many runs side by side in one repository. The current build then takes over its worker,
// and must read every run as the release did and finish it, starting no job twice. See docs/upgrading.md.
import { exec, isAlive, Site, Trial, until } from '../support/cli';
import { emptyRepo, makeRepo, type Repo } from '../support/repo';
import { workersOfActivities } from './activities';
import { type Job, liveJobs, namesOf, startedJobs } from './jobs';
import { jsonOf, withoutNewFields } from './json';
import { leave } from './leave';
import { readRun, runProgram } from './readings';
import { BUILD_MS, buildRelease, cliOf, CURRENT, RELEASES } from './releases';
import { SCENARIOS } from './scenarios';
import { GO, NEVER, type Scenario } from './scenarios/scenario';

/** For a hook that works through every scenario. */
const ALL_RUNS_MS = 900_000;
/** Under a test's own timeout, so that a run that is stuck fails with its status, and no `watch` outlives its test. */
const WATCH_LIMIT = '110s';

function repoWithRemote(): Repo {
  const remote = emptyRepo('--bare');
  makeRepo().git('push', '--quiet', remote.root, 'main');
  return remote.clone();
}

/** The commits that a branch adds to `main`, in the form of `Scenario.commits`. */
function commitsOn(repo: Repo, branch: string): Scenario['commits'] {
  const lines = (...args: string[]) =>
    repo
      .git(...args)
      .split('\n')
      .filter(Boolean);
  return lines('rev-list', '--reverse', `main..${branch}`).map((commit) => [
    repo.git('log', '-1', '--format=%(trailers:key=Execgraph-Node,valueonly)', commit),
    Object.fromEntries(
      lines('diff', '--name-only', `${commit}^`, commit).map((file) => [file, repo.git('show', `${commit}:${file}`)]),
    ),
  ]);
}

describe.each(RELEASES)('after an upgrade from %s', (release) => {
  let site: Site;
  let build: string;
  let checkout: ReturnType<Repo['state']>;
  const trials = new Map<string, Trial>();
  const leftAlive = new Map<string, Job[]>();
  let oldWorkerLives: boolean;
  /** What each build printed: under a run's id, `list` or `api`. */
  const released: Record<string, any> = {};
  const current: Record<string, any> = {};

  async function read({ id, graph }: Scenario, into: Record<string, any>): Promise<void> {
    into[id] = await readRun(trials.get(id), Object.keys(graph.nodes));
  }

  async function readRepository(build: string, into: Record<string, any>): Promise<void> {
    into.services = await jsonOf(site.cli('up', '--json'));
    [into.list, into.api] = await Promise.all([
      jsonOf(site.cli('list', '--json')),
      runProgram('read.cjs', build, site),
    ]);
  }

  beforeAll(async () => {
    build = await buildRelease(release);
    site = await Site.open(repoWithRemote());
    site.program = cliOf(build);
    checkout = site.repo.state();
    // One at a time, since checks that overlap are run again when they fail, and the counts would vary.
    for (const scenario of SCENARIOS) {
      const trial = new Trial(site, scenario.id, scenario.graph, scenario.script ?? {});
      trials.set(scenario.id, trial);
      await leave(trial, scenario);
      leftAlive.set(scenario.id, liveJobs(trial));
      await read(scenario, released);
    }
    await readRepository(build, released);
  }, BUILD_MS + ALL_RUNS_MS);

  beforeAll(async () => {
    const workflowIds = released.list.runs.map(({ workflow_id }) => workflow_id);
    const workers = () => workersOfActivities(released.services.server.address, workflowIds);
    const oldWorkers = new Set(await workers());
    expect(oldWorkers.size).toBeGreaterThan(0);

    site.program = cliOf(CURRENT);
    await jsonOf(site.cli('up', '--json'));
    oldWorkerLives = isAlive(released.services.workers[0].pid);
    // The jobs must be adopted while they are alive, which is harder than finding that they have ended.
    await until(async () => (await workers()).every((worker) => worker && !oldWorkers.has(worker)));

    // The newest first, so that the usage limit is read before it resets.
    await readRepository(CURRENT, current);
    for (const scenario of SCENARIOS.toReversed()) await read(scenario, current);
  }, ALL_RUNS_MS);

  // `Site.close` cancels open runs through the worker, and would hang on a build that can't replay them.
  afterAll(async () => {
    if (!site) return;
    site.close = () => Promise.resolve();
    await site.cli('down', '--all');
    for (const trial of trials.values()) for (const latch of [GO, NEVER]) trial.open(latch);
    await until(() => [...trials.values()].flatMap(liveJobs).length === 0);
  });

  test('the current build replaces the worker, and keeps the server', () => {
    const [before, after] = [released.services, current.services];
    expect(after.workers[0].pid).not.toBe(before.workers[0].pid);
    expect([oldWorkerLives, isAlive(after.workers[0].pid)]).toEqual([false, true]);
    expect(after.server).toMatchObject(before.server);
  });

  test('the release does not replace that worker in turn', async () => {
    const { json } = await exec(process.execPath, [cliOf(build), 'up', '--json'], {
      cwd: site.repo.root,
      env: site.env,
    });
    expect(json.workers).toEqual(current.services.workers);
  });

  test('`list` prints the same', () => {
    expect(released.list.runs).toHaveLength(SCENARIOS.length);
    expect(withoutNewFields(current.list, released.list)).toEqual(released.list);
  });

  test('a program that reads the runs through the API finds the same', () => {
    expect(released.api.runs).toHaveLength(SCENARIOS.length);
    expect(withoutNewFields(current.api, released.api)).toEqual(released.api);
  });

  describe.each(SCENARIOS.map((scenario) => [scenario.name, scenario] as const))('a run left %s', (_, scenario) => {
    const { id, resume, endsAs = 'done', commits, verify } = scenario;
    const { before = [], during = [], after = [] } = scenario.jobs;

    test('reads the same', () => {
      expect(withoutNewFields(current[id], released[id])).toEqual(released[id]);
    });

    test('ends with the right commits, and no job repeated', async () => {
      const trial = trials.get(id);
      expect(liveJobs(trial)).toEqual(expect.arrayContaining(leftAlive.get(id)));
      const run = (await resume?.(trial)) || id;
      trial.open(GO);
      const { json: ended } = await site.cli('watch', '--run', run, '--timeout', WATCH_LIMIT, '--json');

      expect(ended).toMatchObject({ state: endsAs, gates: [], tip: site.repo.git('rev-parse', `execgraph/${run}`) });
      expect(namesOf(startedJobs(trial))).toEqual([...before, ...during, ...after].sort());
      expect(liveJobs(trial)).toEqual([]);
      expect(commitsOn(site.repo, ended.branch)).toEqual(commits);
      // What the release had landed stays as it is.
      const left = released[id].status;
      expect(site.repo.git('merge-base', left.tip, ended.tip)).toBe(left.tip);
      verify?.(trial, { left, ended });
    });
  });

  test("the user's checkout is as it was", () => {
    expect(site.repo.state()).toEqual(checkout);
  });
});
