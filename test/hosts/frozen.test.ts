import { until } from '../support/cli';
import { expectProven, refOf, twoAtWork } from './team';

test('what a frozen host finishes when it comes back is kept, and does not land', async () => {
  const { remote, run, first: frozen, second: other } = await twoAtWork();
  const [{ name: moved }, { name: stayed }] = [frozen, other].map((host) => host.calls(run)[1]);
  frozen.freeze();
  run.open(`second ${stayed}`);
  await until(() => run.calls(moved).length === 3);

  // Its job ends first, so its worker wakes to a result and saves that. One that was still going would be stopped.
  run.open(`second ${moved}`);
  frozen.thawJobs();
  await until(async () => (await frozen.cli(run, 'logs', moved, '--json')).json.jobs.every(({ end }: any) => end));
  frozen.thaw();
  const late = () => remote.git('show', `${refOf(run, `work/${moved}`)}:${moved}.txt`);
  await until(() => late().includes('second call'));
  for (const host of [frozen, other]) expect((await host.cli(run, 'diff', moved)).stdout).toMatch(/@@\n\+saved\n$/);

  run.open(`third ${moved}`);
  expectProven(remote, run, (await frozen.cli(run, 'watch', '--json')).json);
  expect(run.read(`${moved}.txt`)).toBe('saved\nmended by the third call');
  expect(late()).toBe('saved\nmended by the second call');
});
