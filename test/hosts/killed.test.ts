import { rmSync } from 'node:fs';
import { expectProven, twoAtWork } from './team';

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
  expect([moved, stayed].map((id) => run.calls(id).length)).toEqual([3, 2]);
  expect(run.calls(moved)[2].prompt).toContain('was lost');
  expect((await survivor.cli(run, 'report')).stdout).toContain('A host was lost');
});
