import { checks, gates, Site, states, type Trial } from '../support/cli';
import { makeRepo } from '../support/repo';

let site: Site;
beforeAll(async () => {
  site = await Site.open(makeRepo({ 'shared.txt': 'old\n' }));
});

/** A branch that goes on from `from` with these files. The checkout stays on main. */
function branchWith(name: string, files: Record<string, string>, from = 'main'): string {
  site.repo.git('checkout', '--quiet', '-b', name, from);
  const commit = site.repo.commit(files);
  site.repo.git('checkout', '--quiet', 'main');
  return commit;
}

async function finished(trial: Trial): Promise<Trial> {
  expect((await trial.run()).code).toBe(0);
  return trial;
}

const messages = (range: string) => site.repo.git('log', '--reverse', '--format=%B', range);

describe('a run of three commits', () => {
  let trial: Trial;
  beforeAll(async () => {
    const graph = {
      ...checks('git rev-parse HEAD^{tree} >> $DIR/checked'),
      nodes: {
        b: { depends_on: ['a'] },
        a: {},
        red: { depends_on: ['b'], lands_with: 'green' },
        green: { depends_on: ['red'] },
        idle: checks('echo >> $DIR/idle'),
      },
    };
    const report = { status: 'DONE_WITH_CONCERNS', summary: 'Wrote the first file.', concerns: ['It is slow.'] };
    trial = await finished(
      site.plan(graph, { a: [{ usual: true, report }], idle: [{ report: { status: 'NO_CHANGE' } }] }),
    );
  });

  test('lands again on a moved base, each commit checked anew, with no agent', async () => {
    const [moved, tip] = [branchWith('moved', { 'new.txt': '' }), site.repo.git('rev-parse', trial.branch)];
    const idleChecks = trial.lines('idle').length;
    const { code, json } = await trial.cli('sync', '--onto', 'moved', '--json');
    expect({ code, ...json }).toMatchObject({ code: 0, run: `${trial.id}-sync-1`, state: 'done', base: moved });
    expect(messages(`moved..${json.branch}`)).toBe(messages(`main..${trial.branch}`));
    const trees = site.repo.git('log', '--format=%T', `moved..${json.branch}`).split('\n');
    expect(trees).toHaveLength(3);
    expect(trial.lines('checked')).toEqual(expect.arrayContaining(trees));
    expect([trial.calls().length, site.repo.git('rev-parse', trial.branch)]).toEqual([5, tip]);
    // A node that needed no commit is proven again too.
    expect([states(json).idle, trial.lines('idle').length > idleChecks]).toEqual(['done', true]);

    const report = (await site.cli('report', '--run', json.run)).stdout;
    expect(report).toContain('Wrote the first file.');
    expect(report).toContain('It is slow.');
  });

  test('is synced a second time, with no commit for a change that the new base already has', async () => {
    branchWith('picked', { 'a.txt': 'a\n' }, 'moved');
    const { code, json } = await site.cli('sync', '--onto', 'picked', '--json');
    expect(json.run).toBe(`${trial.id}-sync-2`);
    expect((await site.cli('report')).stdout).toContain('It is slow.');
    expect([code, json.nodes.find(({ id }) => id === 'a')]).toMatchObject([0, { state: 'done', commit: null }]);
    expect(site.repo.git('rev-list', '--count', `picked..${json.branch}`)).toBe('2');
  });

  test('has nothing to move when the base has not moved, or has all its commits', async () => {
    const runs = async () => (await site.cli('list', '--json')).json.runs.length;
    const before = await runs();
    branchWith('merged', { 'later.txt': '' }, trial.branch);
    for (const onto of [[], ['--onto', 'merged']])
      expect(await trial.cli('sync', ...onto)).toMatchObject({ code: 0, stdout: expect.stringMatching(/nothing to/) });
    expect(await runs()).toBe(before);
  });

  test('is not moved onto a ref that does not exist', async () => {
    expect(await trial.cli('sync', '--onto', 'nowhere')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('nowhere'),
    });
  });
});

test('a conflict is mended in a fix round on the new base', async () => {
  const script = { a: [{ write: { 'shared.txt': 'ours\n' } }, { write: { 'shared.txt': 'ours and theirs\n' } }] };
  const trial = await finished(
    site.plan({ nodes: { a: { files: ['shared.txt'], ...checks('grep ours shared.txt') } } }, script),
  );
  const theirs = branchWith('theirs', { 'shared.txt': 'theirs\n' });
  const { code, json } = await trial.cli('sync', '--onto', 'theirs', '--json');
  expect([code, site.repo.git('show', `${json.branch}:shared.txt`)]).toEqual([0, 'ours and theirs']);
  expect(site.repo.git('rev-parse', `${json.branch}^`)).toBe(theirs);
  expect(trial.calls('a').map(({ prompt }) => /hold conflict markers.*\n- shared\.txt/.test(prompt))).toEqual([
    false,
    true,
  ]);
});

test('a commit that no longer passes does not land, and a stopped run is synced only once it has ended', async () => {
  const trial = await finished(site.plan({ nodes: { a: {}, b: checks('test ! -e poison.txt') } }));
  branchWith('poisoned', { 'poison.txt': '' });
  const { code, json } = await trial.cli('sync', '--onto', 'poisoned', '--json');
  expect([code, states(json), gates(json)]).toEqual([3, { a: 'done', b: 'blocked' }, ['b/1 blocked']]);
  expect(json.gates[0].question).toContain('test ! -e poison.txt');
  expect(site.repo.files(json.branch)).toEqual(['a.txt', 'poison.txt', 'shared.txt']);

  expect(await site.cli('sync', '--run', json.run)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('still open'),
  });

  await site.cli('cancel', '--run', json.run);
  branchWith('cured', { 'cure.txt': '' }, 'poisoned');
  const partial = await site.cli('sync', '--run', json.run, '--onto', 'cured', '--json');
  expect([partial.code, states(partial.json)]).toEqual([0, { a: 'done' }]);
  expect(partial.stderr).toMatch(/leaves out 1 node .*: b\./);
});
