// Bugs that the chaos test found, each reproduced without randomness.
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { checks, Site, until } from '../support/cli';
import { tempDir } from '../support/repo';

let site: Site;
let armed: string;
beforeAll(async () => {
  site = await Site.open();
  // While the file `armed` exists, the next git that reads a stored document is killed.
  const bin = tempDir();
  armed = join(bin, 'armed');
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const script = `#!/bin/sh\ncase "$*" in *cat-file*) rm '${armed}' 2>/dev/null && kill -9 $$;; esac\nexec '${git}' "$@"\n`;
  writeFileSync(join(bin, 'git'), script, { mode: 0o755 });
  site.env.PATH = bin + delimiter + site.env.PATH;
});

test('a check or a setup whose program is killed under its shell runs again, and no agent is blamed', async () => {
  const killedOnce = (name: string) => `[ -e $DIR/${name} ] && exit; touch $DIR/${name}; sh -c 'kill -9 $$'; exit $?`;
  const plan = site.plan({ workspace: { setup: killedOnce('setup') }, nodes: { a: checks(killedOnce('check')) } });
  expect((await plan.run()).code).toBe(0);
  expect(plan.calls()).toHaveLength(1);
});

test('watch replaces a killed worker, which survives a git that is killed as it reads the plan', async () => {
  const plan = site.plan({ nodes: { a: {} } }, { a: [{ usual: true, waitFor: 'go' }] });
  await plan.start();
  await until(() => plan.calls().length > 0);
  const { workers } = await site.services();
  writeFileSync(armed, '');
  const watching = plan.watch();
  process.kill(workers[0].pid, 'SIGKILL');
  await until(() => !existsSync(armed));
  plan.open('go');
  expect([(await watching).code, plan.calls().length]).toEqual([0, 1]);
});
