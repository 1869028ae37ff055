// What a worker does for a run whose environment is lost. Its own variables may be those of another run's shell.
import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { createActivities } from '../../activities';
import { git } from '../../src/git/git';
import { basicEnvironment, gitEnvironment } from '../../src/worker/environments';
import { ISOLATED_GIT, makeRepo, tempDir } from '../support/repo';

const machine = { PATH: process.env.PATH, HOME: '/home/me' };
const forGit = { ...machine, ...ISOLATED_GIT, REAL_GIT: '/opt/git/bin/git' };

afterEach(() => jest.restoreAllMocks());

test.each([
  ['a key', { OPENAI_API_KEY: 'made-up-key' }],
  ['one key under two names', { GH_TOKEN: 'made-up-key', GITHUB_TOKEN: 'made-up-key' }],
  ['a name', { GIT_AUTHOR_NAME: 'Other', GIT_COMMITTER_EMAIL: 'other@example.test' }],
  ['a way to ask for keys', { SSH_AUTH_SOCK: '/tmp/agent', GIT_ASKPASS: '/bin/ask', SSH_ASKPASS: '/bin/ask' }],
  ['what `git -c` passes on', { GIT_CONFIG_PARAMETERS: "'user.name'='Other'" }],
])('neither git nor `notify` gets %s', (_, variables) => {
  jest.replaceProperty(process, 'env', { ...forGit, ...variables });
  expect([gitEnvironment(), basicEnvironment()]).toEqual([forGit, machine]);
});

test('of the settings in variables, git gets only those that let it open the repository', async () => {
  const { root } = makeRepo();
  jest.replaceProperty(process, 'env', {
    ...forGit,
    GIT_CONFIG_COUNT: '3',
    ...{ GIT_CONFIG_KEY_0: 'http.extraHeader', GIT_CONFIG_VALUE_0: 'Authorization: Bearer made-up-key' },
    ...{ GIT_CONFIG_KEY_1: 'safe.directory', GIT_CONFIG_VALUE_1: '/srv/shop/*' },
    ...{ GIT_CONFIG_KEY_2: 'user.name', GIT_CONFIG_VALUE_2: 'Other' },
  });
  const env = gitEnvironment();
  const settings = await git(root, ['config', '--list'], { env });
  expect(settings).toContain('safe.directory=/srv/shop/*');
  expect(settings + JSON.stringify(env)).not.toMatch(/made-up-key|Other/);
});

test.each(['implement', 'reloadWork', 'runChecks', 'review', 'arbitrate', 'buildCandidate', 'land'])(
  '%s waits for the environment before it does anything',
  async (name) => {
    const context = { plan: { workflowId: 'shop' }, run: { dir: tempDir() }, redact: String };
    const host: any = {
      openRun: async () => context,
      environments: { waitFor: () => Promise.reject(new Error('It never came.')) },
    };
    const activity = new MockActivityEnvironment(
      { workflowExecution: { workflowId: 'shop', runId: 'first' } },
      { logger: new DefaultLogger('ERROR') },
    );
    await expect(activity.run(createActivities(host)[name], { run: 'shop-1' })).rejects.toThrow('It never came.');
  },
);
