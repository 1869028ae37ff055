import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { exec, isAlive, Site } from './support/cli';
import { beforeRemoval, Repo, tempDir } from './support/repo';

test('the demo runs the shop to a verified branch, with no git identity, and its services stop as it says', async () => {
  const TMPDIR = join(tempDir(), "it's here");
  new Repo(TMPDIR).write({ '.keep': '' });
  const options = { cwd: resolve(__dirname, '..'), env: { ...(await Site.open()).env, TMPDIR } };
  const { code, stdout, stderr } = await exec('npm', ['run', 'demo'], options);
  const commandAfter = (label: string) => stdout.split(`${label}\n`)[1].split('\n')[0];
  const sh = (command: string) => exec('sh', ['-c', command], options);
  const stop = () => sh(commandAfter('To stop the services:'));
  beforeRemoval(stop);
  expect({ code, stderr }).toMatchObject({ code: 0 });
  expect(stdout).toContain('The agent is SCRIPTED');
  expect(stdout).toMatch(/^Temporal's UI: +http:\/\/127\.0\.0\.1:\d+\/.*shop-1/m);

  const [, branch, root] = /^The branch: +(\S+), in (.+)$/m.exec(stdout);
  const shop = new Repo(root);
  expect(existsSync(join(root, 'scripted'))).toBe(false);
  expect(shop.git('rev-list', '--count', `main..${branch}`)).toBe('5');
  const inShop = (command: string) => sh(`${commandAfter('To use execgraph there:')} && ${command}`);
  expect((await inShop('execgraph report')).stdout).toMatch(/^\| shipping \| done \| \w+ \| 1 \|/m);
  expect(await inShop(`git merge ${branch} && node --test test/checkout.test.js`)).toMatchObject({ code: 0 });

  const { server, workers } = (await inShop('execgraph up --json')).json;
  expect((await stop()).code).toBe(0);
  expect([server, ...workers].filter(({ pid }) => isAlive(pid))).toEqual([]);
}, 300_000);
