// Collects what can be seen of a run from the outside, as plain data for the oracle.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { GIT } from '../harness/sandbox.mjs';
import { graphOf } from './scenario.mjs';

const lines = (text) => text.split('\n').filter(Boolean);

function entriesUnder(dir) {
  const entries = existsSync(dir) ? readdirSync(dir, { recursive: true, withFileTypes: true }) : [];
  return entries.map((entry) => ({ path: relative(dir, join(entry.parentPath, entry.name)), isFile: entry.isFile() }));
}

/**
 * A hash of every file of the checkout and of `.git`, except git's objects and execgraph's own refs. The user's refs count
 * by their values, since garbage collection packs them.
 */
export function hashRepository(sandbox) {
  const skipped =
    /^\.git\/(objects\/|(logs\/)?refs\/(heads\/)?execgraph\/|(refs\/.*(?<!\.lock)|packed-refs|info\/refs)$)/;
  const files = entriesUnder(sandbox.repo).filter(({ path, isFile }) => isFile && !skipped.test(path));
  const hashOf = (path) =>
    createHash('sha256')
      .update(readFileSync(join(sandbox.repo, path)))
      .digest('hex');
  const refs = lines(sandbox.git('for-each-ref', '--format=%(refname) %(objectname)')).map((line) => line.split(' '));
  return Object.fromEntries([
    ...files.map(({ path }) => [path, hashOf(path)]),
    ...refs.filter(([ref]) => !ref.includes('/execgraph/')),
  ]);
}

function filesAt(sandbox, commit) {
  const names = lines(sandbox.git('ls-tree', '-r', '--name-only', commit));
  return Object.fromEntries(names.map((name) => [name, `${sandbox.git('show', `${commit}:${name}`)}\n`]));
}

/** Describes a landed commit, and runs the graph's checks on a copy of it. They write to a scratch ledger. */
function examine(sandbox, graph, commit) {
  const nodes = lines(sandbox.git('log', '-1', '--format=%(trailers:key=Execgraph-Node,valueonly)', commit));
  const files = filesAt(sandbox, commit);
  const cwd = join(sandbox.dir, 'examined', commit);
  sandbox.write(files, cwd);
  mkdirSync(join(cwd, 'scratch'));
  const env = { ...sandbox.env, CHAOS_DIR: join(cwd, 'scratch'), CHAOS_SETUP: 'false', CHAOS_CHECK_SECONDS: '0' };
  const checks = [graph, ...nodes.map((id) => graph.nodes[id])].flatMap((it) => it?.verification.required_checks ?? []);
  const fails = (check) => typeof check === 'string' && spawnSync('sh', ['-c', check], { cwd, env }).status !== 0;
  const checksum = execFileSync('sh', ['-c', '. "$CHAOS_FAKES/common.sh"; checksum'], { cwd, env, encoding: 'utf8' });
  return {
    commit,
    nodes,
    files,
    changed: lines(sandbox.git('diff-tree', '-r', '--name-only', '--no-commit-id', commit)),
    checksum: checksum.trim(),
    failingChecks: checks.filter(fails),
  };
}

export function evidenceOf(sandbox, scenario, { run, status, repositoryBefore, processesLeft }) {
  const commitsOnly = '--format=%(if)%(tree)%(then)%(objectname)%(end)';
  const refs = (prefix) => lines(sandbox.git('for-each-ref', commitsOnly, prefix));
  const [branch = 'main'] = refs(`refs/heads/execgraph/${run}`);
  const saved = ['work', 'side-work'].map((kind) => `--glob=refs/execgraph/runs/*/${kind}/*`);
  const graph = graphOf(scenario);
  const fsck = spawnSync(GIT, ['fsck', '--no-dangling'], { cwd: sandbox.repo, env: sandbox.env });
  return {
    nodes: scenario.nodes.map(({ id }) => id),
    status: status ?? null,
    ledger: sandbox.ledger(),
    commits: lines(sandbox.git('rev-list', '--reverse', `main..${branch}`)).map((one) => examine(sandbox, graph, one)),
    savedWork: lines(sandbox.git('rev-list', ...saved, '^main')).map((commit) => filesAt(sandbox, commit)),
    repository: { before: repositoryBefore, after: hashRepository(sandbox), passesFsck: fsck.status === 0 },
    processesLeft,
    workspacesLeft: entriesUnder(sandbox.stateDir)
      .map(({ path }) => path)
      .filter((path) => /\/workspaces\/[^/]+$/.test(path)),
  };
}
