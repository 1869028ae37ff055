import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { readProjectFiles } from '../../src/api/project-files';
import { parseGraph } from '../../src/graph/load';
import { starterGraph } from '../../src/import/starter';
import { proposeCommands } from '../../src/import/toolchains';
import { makeRepo, type Repo, tempDir } from '../support/repo';
import { type Project, proposalsFor } from './proposals';

const installed = { 'package.json': { devDependencies: { '@commitlint/cli': '19' } } };
const LINT = 'npx --no -- commitlint --edit "$1"';
const HUSKY = 'PATH="node_modules/.bin:$PATH" sh -e .husky/commit-msg "$1"';
const rules = (rule: string) => ({ ...installed, '.commitlintrc.yml': `rules:\n  ${rule}\n` });

test.each<[Project, object | undefined]>([
  [installed, undefined],
  [{ ...installed, 'commitlint.config.mjs': '' }, { check: LINT }],
  [{ ...installed, '.commitlintrc': '', 'pnpm-lock.yaml': '' }, { check: 'pnpm exec commitlint --edit "$1"' }],
  [{ 'package.json': { commitlint: { extends: [] } } }, { check: 'commitlint --edit "$1"' }],
  [rules("signed-off-by: [2, always, 'Signed-off-by:']"), { check: LINT, signoff: true }],
  [rules("signed-off-by: [0, always, 'Signed-off-by:']"), { check: LINT }],
  [rules("trailer-exists: [2, never, 'Signed-off-by:']"), { check: LINT }],
  [{ ...installed, '.commitlintrc': '', '.husky/commit-msg': 'commitlint --edit $1\n' }, { check: HUSKY }],
  [
    { ...installed, '.commitlintrc': '', '.husky/commit-msg': '# no commitlint\ngrep Signed-off-by $1\n' },
    { check: `${HUSKY} && ${LINT}`, signoff: true },
  ],
  [{ 'lefthook.yml': 'commit-msg:\n  jobs:\n    - run: lint {1}\n' }, { check: 'lefthook run commit-msg "$1"' }],
  [{ '.lefthook.toml': '[commit-msg.commands.a]\nrun = "lint"\n' }, { check: 'lefthook run commit-msg "$1"' }],
  [{ 'lefthook.yml': 'pre-commit:\n  jobs: []\n' }, undefined],
])('%j', (project, commits) => expect(proposalsFor(project).commits).toEqual(commits));

describe("git's own settings", () => {
  /** As a graph that `init` wrote is read. */
  async function proposed({ root }: Repo) {
    const text = starterGraph('shop', proposeCommands(await readProjectFiles(root, true)), ['true'], 'schema.json');
    const parsed = parseGraph(text, 'graph.yaml');
    return parsed.kind === 'graph' ? parsed.graph.commits : parsed.problems;
  }

  function withHook(path: string, mode = 0o755): Repo {
    const repo = makeRepo();
    repo.write({ [path]: '#!/bin/sh\n' });
    chmodSync(join(repo.root, path), mode);
    return repo;
  }

  test('format.signOff', async () => {
    const repo = makeRepo();
    repo.git('config', 'format.signOff', 'yes');
    expect(await proposed(repo)).toEqual({ signoff: true });
  });

  test('a hook, unless git would not run it', async () => {
    const check = '"$EXECGRAPH_GIT_DIR/hooks/commit-msg" "$1"';
    expect(await proposed(withHook('.git/hooks/commit-msg'))).toEqual({ check });
    expect(await proposed(withHook('.git/hooks/commit-msg', 0o644))).toBeUndefined();
  });

  test("a hook among the repository's files, by core.hooksPath or by a link", async () => {
    const repo = withHook('my hooks/commit-msg');
    const commits = { check: `'./my hooks/commit-msg' "$1"` };
    repo.git('config', 'core.hooksPath', 'my hooks');
    expect(await proposed(repo)).toEqual(commits);
    repo.git('config', '--unset', 'core.hooksPath');
    repo.write({ '.git/hooks/other': '' });
    symlinkSync('../../my hooks/commit-msg', join(repo.root, '.git/hooks/commit-msg'));
    expect(await proposed(repo)).toEqual(commits);
  });

  test('a hook outside the repository', async () => {
    const [repo, folder] = [makeRepo(), tempDir()];
    repo.git('config', 'core.hooksPath', folder);
    expect(await proposed(repo)).toBeUndefined();
    const { root } = withHook('commit-msg');
    repo.git('config', 'core.hooksPath', root);
    expect(await proposed(repo)).toEqual({ check: `'${root}/commit-msg' "$1"` });
  });
});
