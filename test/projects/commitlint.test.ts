// The real commitlint with its conventional config: by itself, in a hook for husky, and behind the real lefthook.
import { parse } from 'yaml';
import { Site } from '../support/cli';
import { makeRepo } from '../support/repo';
import { TIMEOUT } from './prove';
import { commitTools, OFFLINE } from './toolchains';

const proposing = (commit_message: string) => ({ usual: true as const, report: { status: 'DONE', commit_message } });

test.each([
  ['alone', {}],
  ['in a hook for husky', { '.husky/commit-msg': 'commitlint --edit "$1"\n' }],
  ['behind lefthook', { 'lefthook.yml': 'commit-msg:\n  jobs:\n    - run: npx --no -- commitlint --edit\n' }],
])(
  'every commit passes commitlint, %s',
  async (_, files) => {
    const repo = makeRepo({
      '.gitignore': 'node_modules\n',
      'package.json': JSON.stringify({ devDependencies: { '@commitlint/cli': '*', lefthook: '*' } }),
      '.commitlintrc.json': JSON.stringify({ extends: ['@commitlint/config-conventional'] }),
      ...files,
    });
    repo.git('config', 'format.signOff', 'true');
    const site = await Site.open(repo, OFFLINE);
    const { json: proposals } = await site.cli('init', '--json');
    const { commits } = parse(repo.read('execution-graph.yaml'));
    expect(proposals.commits).toEqual(commits);
    repo.write({ 'execution-graph.yaml': null });

    // In place of the proposed install, which would need the network.
    const install = `ln -sfn '${commitTools()}' node_modules`;
    const nodes = { a: {}, b: { depends_on: ['a'] }, c: { depends_on: ['b'], commit_message: 'docs: c\n\nRefs: #1' } };
    const trial = site.plan(
      { commits, workspace: { setup: install }, nodes },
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
