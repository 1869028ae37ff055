import { writeFileSync } from 'node:fs';
import { checks, gates, Site, type Step } from '../support/cli';
import { makeRepo } from '../support/repo';

let site: Site;
let signed: string;
beforeAll(async () => {
  site = await Site.open(makeRepo());
  site.repo.commit({ 'cart.txt': '' }, 'feat(cart): keep the basket');
  signed = `Signed-off-by: ${site.repo.git('log', '-1', '--format=%cn <%ce>')}`;
});

const check = `head -1 "$1" | grep -q '^feat: ' || { echo 'Start with feat.'; exit 1; }`;
const proposing = (commit_message: string, summary = 'Wrote it.'): Step => ({
  usual: true,
  report: { status: 'DONE', summary, commit_message },
});
const messages = (branch: string) =>
  site.repo
    .git('log', '--reverse', '-z', '--format=%B', `main..${branch}`)
    .split('\0')
    .map((message) => message.trim())
    .filter(Boolean);
const subjects = (branch: string) => messages(branch).map((message) => message.split('\n')[0]);

test("a commit has the graph's message, else the implementer's, else its goal, and one block of trailers", async () => {
  const nodes = {
    given: { commit_message: 'feat: given\n\nRefs: #1' },
    fixed: { depends_on: ['given'], ...checks('grep mended fixed.txt') },
    silent: { depends_on: ['fixed'] },
    red: { depends_on: ['silent'], lands_with: 'green' },
    green: { depends_on: ['red'] },
  };
  const trial = site.plan(
    { commits: { signoff: true }, nodes },
    {
      given: [proposing('feat: unasked')],
      fixed: [proposing('feat: add it\n\nAdd it. The shop needs it.'), { write: { 'fixed.txt': 'mended' } }],
      green: [proposing('feat: both')],
    },
  );
  expect((await trial.run()).code).toBe(0);
  expect(messages(trial.branch)).toEqual([
    `feat: given\n\nRefs: #1\n${signed}\nExecgraph-Node: given`,
    `feat: add it\n\nThe shop needs it.\n\n${signed}\nExecgraph-Node: fixed`,
    `Do silent\n\n${signed}\nExecgraph-Node: silent`,
    `feat: both\n\n${signed}\nExecgraph-Node: red\nExecgraph-Node: green`,
  ]);
  const asked = trial.calls().filter(({ prompt }) => prompt.includes('`commit_message`'));
  expect(asked.map(({ name }) => name)).toEqual(['fixed', 'fixed', 'silent', 'green']);
  expect(asked[0].prompt.split('\n# Task')[0]).toContain('- feat(cart): keep the basket');
});

test('a refused message goes back to the agent, and costs no check, review, fix round or approval', async () => {
  const trial = site.plan(
    {
      commits: { check },
      execution_policy: { reviews: ['spec'], max_fix_rounds: 0 },
      nodes: { a: checks('echo >> $DIR/checked', { manual: 'Look at it.' }) },
    },
    { a: [proposing('Added a', 'Wrote the file.'), proposing('feat: add a\n\nExecgraph-Node: a', 'Reworded.')] },
  );
  const { json } = await trial.run();
  expect(gates(json)).toEqual(['a/1 manual']);
  expect((await trial.steer('approve', 'a')).code).toBe(0);
  expect([messages(trial.branch), site.repo.git('rev-parse', trial.branch)]).toEqual([
    ['feat: add a\n\nExecgraph-Node: a'],
    json.gates[0].commit,
  ]);
  expect(trial.calls('a')[1].prompt).toMatch(/Added a[^]*Start with feat\./);
  expect([trial.calls('a').length, trial.calls('a:spec').length, trial.lines('checked').length]).toEqual([2, 1, 1]);
  expect(trial.calls('a:spec')[0].prompt).toContain('Wrote the file.');
});

test("a message that stays refused opens a gate, and so does the graph's own, at once", async () => {
  const graph = (commit_message?: string) => ({ commits: { check }, nodes: { a: { commit_message } } });
  const trial = site.plan(graph());
  const question = ({ json }: any) => json.gates[0].question;
  expect(question(await trial.run())).toMatch(/Do a[^]*Start with feat\.[^]*retry -m.*commit_message/);
  const give = async (message: string) => {
    trial.setGraph(graph(message));
    await trial.steer('replan');
    return trial.steer('retry', 'a');
  };
  expect(question(await give('Wrong'))).toMatch(/Wrong[^]*Change or remove .*replan/);
  expect((await give('feat: right')).code).toBe(0);
  expect([subjects(trial.branch), trial.calls().length]).toEqual([['feat: right'], 3]);
});

test('no agent is asked to mend a command that cannot run', async () => {
  const trial = site.plan({ commits: { check: '"$EXECGRAPH_GIT_DIR/hooks/ours" "$1"' }, nodes: { a: {} } });
  expect((await trial.run()).json.gates[0].question).toContain('Mend `commits.check`');
  site.repo.write({ '.git/hooks/other': '' });
  writeFileSync(`${site.repo.root}/.git/hooks/ours`, '#!/bin/sh\ngrep -q "Do a" "$1"\n', { mode: 0o755 });
  expect([(await trial.steer('retry', 'a')).code, trial.calls().length]).toEqual([0, 1]);
});

test('sync applies a changed commit_message on the same base, as replan says it will', async () => {
  const graph = (b: object, rest = {}) => ({
    ...rest,
    nodes: { a: {}, b: { depends_on: ['a'], ...b }, c: { depends_on: ['b'], require_human_activation: true } },
  });
  const trial = site.plan(graph({}));
  await trial.run();
  trial.setGraph(graph({ commit_message: 'feat: b' }));
  expect((await trial.cli('replan')).stderr).toMatch(/keeps its message for now: b\..*execgraph sync/);
  expect((await trial.steer('activate', 'c')).code).toBe(0);

  const { json } = await trial.cli('sync', '--json');
  expect([subjects(trial.branch), subjects(json.branch)]).toEqual([
    ['Do a', 'Do b', 'Do c'],
    ['Do a', 'feat: b', 'Do c'],
  ]);
  const sameOnBoth = (suffix: string) =>
    expect(site.repo.git('rev-parse', json.branch + suffix)).toBe(site.repo.git('rev-parse', trial.branch + suffix));
  ['~2', '^{tree}'].forEach(sameOnBoth);
  expect(trial.calls()).toHaveLength(3);
  expect((await site.cli('sync', '--run', json.run)).stdout).toContain('nothing to');

  trial.setGraph(graph({ commit_message: 'feat: other', goal_condition: 'Another task.' }));
  expect((await site.cli('sync', '--run', json.run)).stderr).toContain('commit_message of b is not applied');
  writeFileSync(trial.file, '{');
  expect(await site.cli('sync', '--run', json.run)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('no commit message is taken'),
  });
});

test('sync takes up new rules for commits, and has a refused message reworded with no review', async () => {
  const graph = (commit_message: string, commits?: object) => ({
    commits,
    execution_policy: { reviews: ['spec'] },
    nodes: { a: checks('echo >> $DIR/checked'), b: { depends_on: ['a'], commit_message } },
  });
  const trial = site.plan(graph('Wrong'), { a: [{ usual: true }, proposing('feat: add a')] });
  expect((await trial.run()).code).toBe(0);
  trial.setGraph(graph('Wrong', { check, signoff: true }));
  const stopped = (await trial.cli('sync', '--json')).json;
  expect(stopped.gates[0].question).toContain(`execgraph sync --run ${trial.id}\``);
  expect([trial.calls('a').length, trial.calls('a:spec').length, trial.lines('checked').length]).toEqual([2, 1, 2]);

  await site.cli('cancel', '--run', stopped.run);
  trial.setGraph(graph('feat: add b', { check, signoff: true }));
  const { code, json } = await trial.cli('sync', '--json');
  expect([code, ...messages(json.branch)]).toEqual([
    0,
    `feat: add a\n\n${signed}\nExecgraph-Node: a`,
    `feat: add b\n\n${signed}\nExecgraph-Node: b`,
  ]);
});

test('a message that is refused during a redo is mended by `run --from`, which keeps the redo', async () => {
  const graph = (commit_message: string, more = {}) => ({
    commits: { check: `! grep -qs strict a.txt || grep -q '^feat' "$1"`, ...more },
    nodes: { a: { commit_message: 'feat: a' }, b: { commit_message }, c: { commit_message: 'feat: c' } },
  });
  const trial = site.plan(graph('Wrong'), {
    a: [{ usual: true }, { write: { 'a.txt': 'strict\n' }, report: { status: 'DONE' } }],
  });
  await trial.run();
  const stopped = (await trial.cli('redo', 'a', '-m', 'Be strict.', '--json')).json;
  expect(stopped.gates[0].question).toContain(`\`execgraph cancel\` and \`execgraph run --from ${stopped.run}\``);

  await site.cli('cancel', '--run', stopped.run);
  trial.setGraph(graph('feat: b', { signoff: true }));
  const { code, json } = await site.cli('run', '--from', stopped.run, '--json');
  expect([code, ...messages(json.branch)]).toEqual([
    0,
    'feat: a\n\nExecgraph-Node: a',
    `feat: b\n\n${signed}\nExecgraph-Node: b`,
    `feat: c\n\n${signed}\nExecgraph-Node: c`,
  ]);
  expect([site.repo.git('show', `${json.branch}:a.txt`), trial.calls().length]).toEqual(['strict', 4]);
});
