// What a release offered to scripts and programs is still there. The current build may offer more.
import { Site, Trial } from '../support/cli';
import { useEveryCommand } from './every-command';
import { keyPaths, withoutNewFields } from './json';
import { runProgram } from './readings';
import { BUILD_MS, buildRelease, cliOf, CURRENT, RELEASES } from './releases';
import { asks } from './scenarios/reports';
import { commands, declaredExports, flags, graphKeys, runtimeExports } from './surface';

/** For a test that does whole runs under both builds. */
const BOTH_BUILDS_MS = 600_000;

const missing = (released: string[], current: string[]) => released.filter((name) => !current.includes(name));

/** Gives the build a repository, a server and a worker of its own. */
async function onOwnSite<T>(build: string, use: (site: Site) => Promise<T>): Promise<T> {
  const site = await Site.open();
  site.program = cliOf(build);
  return use(site).finally(() => site.close());
}

describe.each(RELEASES)('of what %s offered', (release) => {
  let released: string;
  beforeAll(async () => void (released = await buildRelease(release)), BUILD_MS);

  // The samples show that the release was read at all: nothing is missing from an empty list.
  test.each([
    ['runtime export', runtimeExports, ['startRun: function']],
    ['exported type', declaredExports, ['Status', 'Repository']],
    ['command', commands, ['init', 'answer', 'clean']],
    ['flag', flags, ['--version', 'run -y', 'run --id <value>', 'run --parallel [value]', 'run --agent command']],
    ['key of a graph', graphKeys, ['.workspace.setup[].inputs', '.nodes.*.files', '.nodes.*.tier = fast']],
  ])('every %s is still there', async (_, namesIn, samples) => {
    const [before, now] = await Promise.all([namesIn(released), namesIn(CURRENT)]);
    expect(missing(samples, before)).toEqual([]);
    expect(missing(before, now)).toEqual([]);
  });

  test(
    "every field of every command's JSON is still there",
    async () => {
      const before = await onOwnSite(released, useEveryCommand);
      expect(missing(await commands(released), Object.keys(before))).toEqual([]);
      expect(keyPaths(before)).toContain('.report[].nodes[].evidence.findings[].claim');
      expect(missing(keyPaths(before), keyPaths(await onOwnSite(CURRENT, useEveryCommand)))).toEqual([]);
    },
    BOTH_BUILDS_MS,
  );

  test(
    'a program that steers runs through the API gets the same results',
    async () => {
      const graph = { execution_policy: { require_human_activation: true }, nodes: { a: {}, b: {} } };
      const resultsUnder = (build: string) =>
        onOwnSite(build, (site) => {
          const { file } = new Trial(site, 'first', graph, { a: [asks, { usual: true }] });
          return runProgram('steer.cjs', build, site, file);
        });
      const before = await resultsUnder(released);
      expect(before).toMatchObject({ cancelled: { state: 'cancelled' }, continued: { state: 'done' } });
      expect(withoutNewFields(await resultsUnder(CURRENT), before)).toEqual(before);
    },
    BOTH_BUILDS_MS,
  );
});
