import fc from 'fast-check';
import { Site } from '../support/cli';

test('parallel and sequential runs of independent nodes give the same tree, and report in the same order', async () => {
  const site = await Site.open();
  const node = fc.record({
    files: fc.uniqueArray(fc.stringMatching(/^[a-z]{1,4}$/), { minLength: 1, maxLength: 3 }),
    minutes: fc.integer({ min: 1, max: 9 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(node, { minLength: 3, maxLength: 5 }), async (drawn) => {
      const nodes = Object.fromEntries(
        drawn.map(({ minutes }, i) => [`n${i}`, { files: [`n${i}/**`], estimate: `${minutes}m` }]),
      );
      const script = Object.fromEntries(
        drawn.map(({ files }, i) => [
          `n${i}`,
          [{ write: Object.fromEntries(files.map((file) => [`n${i}/${file}`, file])) }],
        ]),
      );
      const outcomes = await Promise.all(
        ['--parallel', '--sequential'].map(async (flag) => {
          const trial = site.plan({ nodes }, script);
          const { code, json } = await trial.run(flag);
          return {
            code,
            order: json.nodes.map(({ id }) => id),
            commits: trial.landed().length,
            tree: site.repo.git('rev-parse', `${trial.branch}^{tree}`),
          };
        }),
      );
      expect(outcomes[0]).toEqual({
        code: 0,
        order: Object.keys(nodes),
        commits: drawn.length,
        tree: outcomes[1].tree,
      });
      expect(outcomes[1]).toEqual(outcomes[0]);
    }),
    { seed: 7, numRuns: 3, endOnFailure: true },
  );
});
