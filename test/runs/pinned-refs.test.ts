import { checks, Site, until } from '../support/cli';
import { makeRepo } from '../support/repo';

test('checks see the branches as they were when the run started, until a sync', async () => {
  const site = await Site.open(makeRepo());
  const { repo } = site;
  const main = repo.git('rev-parse', 'main');
  repo.git('switch', '--quiet', '--create', 'feature');
  const feature = repo.commit({ feature: '' });
  const graph = { ...checks('echo $(git rev-parse origin/HEAD origin/main feature) >> $DIR/seen'), nodes: { a: {} } };
  const gated = { b: { depends_on: ['a'], require_human_activation: true } };
  const trial = site.plan({ ...graph, nodes: { a: {}, ...gated } }, { a: [{ waitFor: 'go', usual: true }] });
  await trial.start();
  await until(() => trial.calls().length > 0);

  const later = repo.commit({ later: '' });
  repo.git('branch', '--force', 'main', later);
  trial.open('go');
  expect((await trial.watch()).code).toBe(3);
  trial.setGraph({ ...graph, nodes: { a: {}, c: { depends_on: ['a'] }, ...gated } });
  expect((await trial.steer('replan', trial.file)).code).toBe(3);
  await trial.cli('cancel');
  const continued = await site.cli('run', '--from', trial.id, '--yes', '--json');
  expect([continued.code, repo.files(continued.json.branch)]).toEqual([0, expect.arrayContaining(['b.txt', 'c.txt'])]);
  const seen = trial.lines('seen');
  expect(new Set(seen)).toEqual(new Set([`${main} ${main} ${feature}`]));

  expect((await site.cli('sync', '--run', continued.json.run, '--onto', 'feature')).code).toBe(0);
  expect(new Set(trial.lines('seen').slice(seen.length))).toEqual(new Set([`${later} ${later} ${later}`]));
});
