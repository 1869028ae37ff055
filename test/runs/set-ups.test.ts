// Agents get the set-up that they have in the user's checkout, and preflight sees what they will see.
import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { checks, Site } from '../support/cli';
import { makeRepo, Repo, tempDir } from '../support/repo';

let site: Site;
beforeAll(async () => void (site = await Site.open()));

test('untracked instructions reach implementers and reviewers, not checks, and never land', async () => {
  const repo = makeRepo({ '.gitignore': 'CLAUDE.md\n', 'src/a': '' });
  repo.write({ 'CLAUDE.md': 'tabs\n', 'src/AGENTS.md': 'Welsh\n', '.claude/skills/db/SKILL.md': 'migrate\n' });
  const look = { usual: true, sh: 'cat CLAUDE.md src/AGENTS.md .claude/skills/db/SKILL.md' } as const;
  const trial = site.beside(repo).plan(
    {
      execution_policy: { reviews: ['combined'] },
      nodes: { a: { files: ['a.txt', 'src/AGENTS.md'], ...checks('test ! -e CLAUDE.md') } },
    },
    { a: [look], 'a:combined': [look] },
  );
  const { code, stderr } = await trial.run();
  expect([code, trial.files()]).toEqual([0, ['.gitignore', 'a.txt', 'src/a']]);
  expect((await trial.cli('logs', 'a')).stdout.match(/tabs\nWelsh\nmigrate/g)).toHaveLength(2);
  expect(stderr).toMatch(/Node a may write src\/AGENTS.md, .* no change to that can land/);
});

test('an edit to a copied file is named in the report, and its text is kept', async () => {
  const odd = '.claude/a "b".md';
  const repo = makeRepo({ '.gitignore': 'CLAUDE.md\n' });
  repo.write({ 'CLAUDE.md': 'tabs\n', 'AGENTS.md': 'old\n', 'GEMINI.md': 'same\n', [odd]: 'old\n' });
  const write = { 'a.md': 'a\n', 'AGENTS.md': 'new\n', 'GEMINI.md': 'same\n', [odd]: 'odd\n' };
  const trial = site
    .beside(repo)
    .plan(
      { execution_policy: { reviews: ['combined'] }, nodes: { a: { files: ['*.md'], ...checks('true') } } },
      { a: [{ write, sh: 'rm CLAUDE.md' }] },
    );
  const { json } = await trial.run();
  expect([json.state, trial.files(), repo.read('AGENTS.md')]).toEqual(['done', ['.gitignore', 'a.md'], 'old\n']);
  expect(json.side_work).toHaveLength(1);
  const report = await trial.report();
  const kept = [...report.matchAll(/Its text is at `(.*?)`/g)].map(([, place]) => repo.git('show', place));
  expect(kept).toEqual(['odd', 'new']);
  expect(report).toMatch(/`CLAUDE.md`, which git does not track, was deleted/);
  expect(report).not.toContain('GEMINI.md');
  expect(trial.calls()[1].prompt).toMatch(/no edit to them can land[^#]*AGENTS.md/);
});

/** Like a version manager's shim, it takes its version from the folder. It takes its provider from a variable or a file. */
const CLAUDE = `#!/bin/sh
case "$*" in
  --version) echo "$(cat .claude-version) (Claude Code)" ;;
  *) echo "{\\"loggedIn\\": true, \\"apiProvider\\": \\"\${PROVIDER:-$(cat .claude/provider .env)}\\"}" ;;
esac`;

describe('preflight', () => {
  async function doctor(repo: Repo, graph = {}) {
    const bin = new Repo(tempDir()).write({ claude: CLAUDE }).root;
    chmodSync(join(bin, 'claude'), 0o755);
    const own = site.beside(repo);
    const trial = own.plan({ agents: { implementer: 'claude' }, nodes: { a: {} }, ...graph });
    const before = repo.state();
    const { stdout } = await own.cliWith({ PATH: `${bin}:${own.env.PATH}` }, 'doctor', trial.file);
    expect(repo.state()).toEqual(before);
    expect(readdirSync(own.env.EXECGRAPH_HOME).filter((name) => name.startsWith('preview'))).toEqual([]);
    return stdout;
  }

  test.each([
    ['2.1.240', /FAILED +claude program: 2\.1\.240 .* too old: execgraph needs 2\.1\.259/],
    ['2.1.259', /ok +claude program/],
    ['2.1.1000', /ok +claude program/],
    ['nightly', /ok +claude program/],
  ])('judges the version that the commit selects, %s, not that of the checkout', async (version, says) => {
    expect(await doctor(makeRepo({ '.claude-version': version }).write({ '.claude-version': '3.0.0' }))).toMatch(says);
  });

  test.each([
    ["agents' untracked settings", { '.claude/provider': 'bedrock', '.env': 'unseen' }, {}],
    ['a `copy` file', { '.env': 'bedrock' }, { copy: ['.env'] }],
    ['`workspace.env`', { '.env': 'unseen' }, { env: { PROVIDER: 'bedrock' } }],
  ])('finds the provider in %s', async (_, files, workspace) => {
    expect(await doctor(makeRepo().write(files), { workspace })).toContain('Billed to your bedrock account.');
  });

  test('names a rule by its place in the checkout', async () => {
    const repo = makeRepo().write({ '.claude/settings.local.json': '\ufeff{"permissions": {"deny": ["Edit"]}}\r\n' });
    expect(await doctor(repo)).toContain(`in ${repo.root}/.claude/settings.local.json stops it from writing files`);
  });

  test.each([
    [{}, /FAILED +command program: .*tools\/agent is not an executable file/],
    [{ copy: ['tools'] }, /ok +command program/],
    [{ setup: 'make tools' }, /ok +command program/],
  ])('finds an untracked program only if the workspace %j could have it', async (workspace, says) => {
    const repo = makeRepo().write({ 'tools/agent': '#!/bin/sh\n' });
    chmodSync(join(repo.root, 'tools/agent'), 0o755);
    const agents = { implementer: { use: 'command', command: ['./tools/agent'] } };
    expect(await doctor(repo, { workspace, agents })).toMatch(says);
  });
});
