// The real commitlint with its conventional config: by itself, in a hook for husky, and behind the real lefthook.
import { parse } from 'yaml';
import { checks, sandboxed, Site } from '../support/cli';
import { makeRepo } from '../support/repo';
import { TIMEOUT } from './prove';
import { commitTools, OFFLINE } from './toolchains';

const proposing = (commit_message: string) => ({ usual: true as const, report: { status: 'DONE', commit_message } });

const LEFTHOOK = { 'lefthook.yml': 'commit-msg:\n  jobs:\n    - run: npx --no -- commitlint --edit\n' };

test.each([
  ['alone', {}, false],
  ['in a hook for husky', { '.husky/commit-msg': 'commitlint --edit "$1"\n' }, false],
  ['behind lefthook', LEFTHOOK, false],
  ['behind lefthook, in a sandbox', LEFTHOOK, true],
])(
  'every commit passes commitlint, %s',
  async (_, files, isConfined) => {
    const repo = makeRepo({
      '.gitignore': 'node_modules\n',
      'package.json': JSON.stringify({ devDependencies: { '@commitlint/cli': '*', lefthook: '*' } }),
      '.commitlintrc.json': JSON.stringify({ extends: ['@commitlint/config-conventional'] }),
      ...files,
    });
    repo.git('config', 'format.signOff', 'true');
    const site = (await Site.open(repo, OFFLINE)).withBubblewrap();
    const { json: proposals } = await site.cli('init', '--json');
    const { commits } = parse(repo.read('execution-graph.yaml'));
    expect(proposals.commits).toEqual(commits);
    repo.write({ 'execution-graph.yaml': null });

    // In place of the proposed install, which would need the network.
    const install = `ln -sfn '${commitTools()}' node_modules`;
    const nodes = { a: {}, b: { depends_on: ['a'] }, c: { depends_on: ['b'], commit_message: 'docs: c\n\nRefs: #1' } };
    const trial = site.plan(
      { commits, workspace: { setup: install }, nodes, ...(isConfined && sandboxed([commitTools()])) },
      {
        a: [{ usual: true }, proposing('feat: add a')],
        b: [proposing(`fix: b\n\n${'Too long. '.repeat(11)}`), proposing('fix!: b\n\nBREAKING CHANGE: b is new.')],
      },
    );
    expect((await trial.run()).json).toMatchObject({ state: 'done' });
    expect(trial.calls('a')[1].prompt).toContain('type-empty');
    expect(trial.calls('b')[1].prompt).toContain('body-max-line-length');
    expect(trial.landed()).toEqual(['a', 'b', 'c']);

    const lint = (range: string) => site.shell(`${install} && node_modules/.bin/commitlint --strict ${range}`);
    expect(await lint(`--from main --to ${trial.branch}`)).toMatchObject({ code: 0 });
    expect((await lint('--last')).code).not.toBe(0);
    const signers = repo.git('log', '--format=%(trailers:key=Signed-off-by)', `main..${trial.branch}`);
    expect(signers.match(/Signed-off-by/g)).toHaveLength(3);
  },
  TIMEOUT,
);

test(
  'after a run, a follow-up, a redo of a middle node and a sync, every commit is fit to merge',
  async () => {
    const repo = makeRepo({
      '.gitignore': 'node_modules\n',
      '.commitlintrc.json': JSON.stringify({ extends: ['@commitlint/config-conventional'] }),
    });
    const site = await Site.open(repo, OFFLINE);
    const install = `ln -sfn '${commitTools()}' node_modules`;
    const trial = site.plan(
      {
        commits: { check: 'node_modules/.bin/commitlint --edit "$1"', signoff: true },
        workspace: { setup: install },
        ...checks('test -f .commitlintrc.json'),
        nodes: { a: {}, b: { depends_on: ['a'] }, c: { depends_on: ['b'] } },
      },
      {
        a: [proposing('feat: add a')],
        b: [proposing('feat: add b'), { ...proposing('feat: add a better b'), write: { 'b.txt': 'better\n' } }],
        c: [proposing('feat: add c')],
        'followup-1': [{ usual: true }, proposing('fix: round totals')],
      },
    );
    const succeeds = async (...args: string[]) => {
      const { code, json, stderr } = await site.cli(...args, '--json');
      if (code !== 0) throw new Error(`${stderr}${JSON.stringify(json.gates)}`);
      return json;
    };
    await succeeds('run', trial.file, '--id', trial.id);
    const followed = await succeeds('followup', '--run', trial.id, '-m', 'Round totals.');
    expect(trial.calls('followup-1')[1].prompt).toContain('type-empty');
    const redone = await succeeds('redo', 'b', '--run', followed.run, '-m', 'Make it better.');
    repo.commit({ 'new.txt': '' });
    const { run, branch } = await succeeds('sync', '--run', redone.run);

    const subjects = ['feat: add a', 'feat: add a better b', 'feat: add c', 'fix: round totals'];
    expect(repo.git('log', '--reverse', '--format=%s', `main..${branch}`).split('\n')).toEqual(subjects);
    expect([repo.git('show', `${branch}:b.txt`), repo.files(branch).includes('new.txt')]).toEqual(['better', true]);
    const { ok, commits } = await succeeds('verify', '--all', '--run', run);
    expect([ok, commits.length]).toEqual([true, 4]);
    const lint = await site.shell(
      `${install} && node_modules/.bin/commitlint --strict --verbose --from main --to ${branch}`,
    );
    expect([lint.code, lint.stdout.match(/found 0 problems/g).length]).toEqual([0, 4]);
    const report = await succeeds('report', '--run', run);
    expect(report.runs.map(({ started_by }) => started_by)).toEqual(['run', 'followup', 'redo', 'sync']);
    expect(report.decisions.map(({ text }) => text)).toEqual(['Round totals.', 'Make it better.']);
    expect(report.cost.calls).toBe(trial.calls().length);
  },
  TIMEOUT,
);
