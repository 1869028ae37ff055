// What a job's variables become in a workspace.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { withProgramFound } from '../../src/agents/registry';
import { environmentIn, redirect } from '../../src/workspaces/environment';
import { Repo, tempDir } from '../support/repo';
import { shell } from './support';

const top = tempDir();
const [root, workspace] = [join(top, 'a (repo)'), join(top, 'work')];
const checkout = { root, gitDir: join(root, '.git') };
new Repo(top).write({ 'a (repo)/.venv/pyvenv.cfg': '', 'a (repo)/src/a': '', 'a (repo) 2/a': '', 'work/src/a': '' });
symlinkSync(root, join(top, 'link'));

const fill = (text: string) => text.replaceAll('$R', root).replaceAll('$W', workspace).replaceAll('$T', top);

test.each([
  ['PATH', '$R/.venv/bin:/usr/bin::$R/node_modules/.bin', '$W/.venv/bin:/usr/bin::$W/node_modules/.bin'],
  ['PYTHONPATH', '.:$R/src', '.:$W/src'],
  ['NODE_PATH', '$R', '$W'],
  ['NODE_PATH', '$T/link/src', '$W/src'],
  ['NODE_PATH', 'lib:$T/link/src', 'lib:$W/src'],
  ['NODE_PATH', '$T/work/../a (repo)/src', '$W/src'],
  [
    'NODE_OPTIONS',
    '--require "$R/hook.js" --import=file://$R/x.mjs',
    '--require "$W/hook.js" --import=file://$W/x.mjs',
  ],
  ['CFLAGS', '-O2 -I$R/include', '-O2 -I$W/include'],
  ['DATABASE_URL', 'sqlite:///$R/dev.db', 'sqlite:///$W/dev.db'],
  ['KUBECONFIG', '$R/.kube/config', '$W/.kube/config'],
  ['VIRTUAL_ENV', '$R/.venv', undefined],
  ['TMPDIR', '$R/tmp', undefined],
  ['PYTHONPATH', '$T', undefined],
  ['NODE_PATH', '/opt/lib:$T/:$R', '/opt/lib:$W'],
  ['CARGO_TARGET_DIR', '$T/shared', undefined],
  ['CARGO_TARGET_DIR', '$R/out', '$W/out'],
  ['CARGO_TARGET_DIR', 'out', 'out'],
  ['PWD', '$R/src', '$W'],
  ['PWD', '/', '$W'],
  ['BESIDE', '$R 2/a', '$R 2/a'],
  ['BESIDE', '$R-old:/backup$R', '$R-old:/backup$R'],
  ['PAGE', 'https://example.com$R', 'https://example.com$R'],
  ['EMPTY', '', ''],
])('%s=%s becomes %s', (name, value, expected) => {
  const { env } = redirect({ [name]: fill(value) }, checkout, workspace);
  expect(env[name]).toBe(expected && fill(expected));
});

test('text in which the checkout is spelt as the shell knows it is pointed at the workspace', () => {
  const { env } = redirect({ PWD: fill('$T/link/src'), CFLAGS: fill('-I$T/link/include') }, checkout, workspace);
  expect(env.CFLAGS).toBe(fill('-I$W/include'));
});

test('the main checkout of a linked worktree does not leak in either', () => {
  const linked = { root: join(root, 'trees/one'), gitDir: checkout.gitDir };
  expect(redirect({ PATH: fill('$R/bin:$R/trees/one/sbin') }, linked, workspace).env.PATH).toBe(fill('$W/bin:$W/sbin'));
});

test('a checkout that is the home folder leaves what is installed there', () => {
  const variables = { HOME: root, PATH: fill('$R/.nvm/bin') };
  expect(redirect(variables, checkout, workspace).env).toEqual({ ...variables, PWD: workspace });
});

test.each([
  ['__editable__.shop.pth', '$R/src\n', true],
  ['__editable___shop_finder.py', "MAPPING = {'shop': '$R/shop'}\n", true],
  ['shop.egg-link', '$R\n.', true],
  ['other.pth', '$R-old/src\n', false],
])('a virtualenv elsewhere with %s holding %j is deactivated: %s', (file, text, leaks) => {
  const venv = new Repo(tempDir()).write({
    'pyvenv.cfg': '',
    [`lib/python3.12/site-packages/${file}`]: fill(text),
  }).root;
  const variables = { VIRTUAL_ENV: venv, PATH: `${venv}/bin:/usr/bin` };
  const { env, dropped } = redirect(variables, checkout, workspace);
  expect(env).toEqual({ ...(leaks ? { PATH: '/usr/bin' } : variables), PWD: workspace });
  expect(dropped).toEqual(leaks ? ['VIRTUAL_ENV', 'PATH'] : []);
});

test("the graph's variables override all others, and may refer to them", () => {
  const configured = { CI: '', PATH: '${PWD}/bin:${PATH}', PRICE: '$5 ${UNSET} $(id)' };
  const variables = { shell: { PATH: fill('$R/x'), CI: 'false', TZ: 'UTC' }, checkout, configured };
  expect(environmentIn(workspace, variables, { CI: 'true' })).toEqual({
    ...{ CI: '', PATH: fill('$W/bin:$W/x'), PRICE: '$5 ${UNSET} $(id)', PWD: workspace, TZ: 'UTC' },
  });
});

test.each([
  [{ use: 'claude' }, ['$R/bin/claude']],
  [{ use: 'command', command: ['claude', 'claude'] }, ['$R/bin/claude', 'claude']],
  [{ use: 'command', command: ['sh', '-c', 'A=1 exec claude -p'] }, ['sh', '-c', "A=1 exec '$R/bin/claude' -p"]],
  [{ use: 'command', command: ['sh', '-c', 'cat | claude'] }, ['sh', '-c', 'cat | claude']],
  [{ use: 'command', command: ['bin/claude'] }, ['bin/claude']],
])('an agent that is installed in the checkout is still found: %j', (spec: any, command) => {
  mkdirSync(join(root, 'bin'), { recursive: true });
  shell(root, 'touch bin/claude; chmod +x bin/claude');
  const [inShell, inJob] = [root, workspace].map((cwd) => ({ cwd, env: { PATH: `${cwd}/bin:/usr/bin:/bin` } }));
  expect(withProgramFound(spec, inShell, inJob).command).toEqual(command.map(fill));
});
