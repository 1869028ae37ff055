import { isAlive, states, until } from '../support/cli';
import { guarded, refOf, SHARED, team } from './team';

test("a cancel saves every host's work, and a new run takes it up on any host", async () => {
  const { remote, first, second } = await team();
  await Promise.all([first.start(), second.start()]);
  const script = (id: string) => [
    { write: { [`${id}.txt`]: 'begun\n' }, waitFor: 'never' },
    { sh: `echo ended >> ${id}.txt` },
  ];
  const run = await first.site.plan(guarded({ a: {}, b: {} }), { a: script('a'), b: script('b') }).start(...SHARED);
  await until(() => run.calls().length === 2);
  expect(await second.cli(run, 'cancel')).toMatchObject({ code: 0 });
  expect(run.calls().filter(({ pid }) => isAlive(pid))).toEqual([]);
  for (const id of ['a', 'b']) expect(remote.git('show', `${refOf(run, `work/${id}`)}:${id}.txt`)).toBe('begun');

  const { json } = await second.site.cli('run', run.file, '--from', run.id, '--remote', 'hub', '--json');
  expect(states(json)).toEqual({ a: 'done', b: 'done' });
  for (const id of ['a', 'b']) expect(remote.git('show', `${json.tip}:${id}.txt`)).toBe('begun\nended');
});
