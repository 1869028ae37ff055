// What can't start says why in one message, and leaves nothing behind.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Site } from '../support/cli';
import { emptyRepo, makeRepo, Repo, tempDir } from '../support/repo';

async function closedPort() {
  const server = createServer().listen(0, '127.0.0.1');
  await new Promise((resolve) => server.on('listening', resolve));
  const { port } = server.address() as any;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

const fine = { nodes: { a: {} } };

test.each([
  { what: 'a bad graph', graph: { nodes: { a: { depends_on: ['b'] } } }, code: 2, says: /graph\.json:1:\d+.*"b"/ },
  { what: 'no repository', repo: () => new Repo(tempDir()), code: 2, says: /not in a git repository/ },
  { what: 'no commits', repo: emptyRepo, code: 2, says: /no commit/ },
  { what: 'no agent at all', graph: { ...fine, agents: {} }, code: 1, says: /No coding agent was found/ },
  {
    what: 'a missing agent',
    graph: { ...fine, agents: { implementer: { use: 'claude', command: ['no-such-claude'] } } },
    code: 1,
    says: /no-such-claude is not on PATH/,
  },
  { what: 'an unreachable server', unreachable: true, code: 1, says: /Cannot reach the Temporal server/ },
  {
    what: 'never with --parallel',
    graph: { ...fine, execution_policy: { parallel_execution: 'never' } },
    flags: ['--parallel'],
    code: 2,
    says: /never/,
  },
  { what: 'a bad budget', flags: ['--budget', '20M'], code: 2, says: /not a budget/ },
  { what: 'a bad base', flags: ['--base', 'nowhere'], code: 2, says: /nowhere/ },
])('$what', async ({ graph = fine, repo = makeRepo, unreachable, flags = [], code, says }: any) => {
  const site = await Site.open(repo(), {
    PATH: pathWithGitAlone(),
    ...(unreachable && { TEMPORAL_ADDRESS: `127.0.0.1:${await closedPort()}` }),
  });
  const result = await site.plan(graph).run(...flags);
  expect([result.code, result.stderr]).toEqual([code, expect.stringMatching(says)]);
  expect(result.stderr).not.toMatch(/\n\s+at /);
  expect(result.json.error).toBe(result.stderr.trim());
  // No server, worker or run was ever recorded.
  const home = site.env.EXECGRAPH_HOME;
  expect(existsSync(home) ? readdirSync(home).filter((name) => name !== 'id') : []).toEqual([]);
  if (existsSync(join(site.repo.root, '.git'))) expect(site.repo.git('for-each-ref')).not.toContain('execgraph');
});

/** Whatever agents this machine has must not be found. */
function pathWithGitAlone() {
  const folder = tempDir();
  symlinkSync(execSync('command -v git', { encoding: 'utf8' }).trim(), join(folder, 'git'));
  symlinkSync(execSync('command -v ps', { encoding: 'utf8' }).trim(), join(folder, 'ps'));
  return folder;
}
