// Where a workspace will differ from the checkout, and where the checkout could still leak into it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Graph } from '../graph/model';
import { matchesAny } from '../graph/patterns';
import { jobEnvironment } from '../jobs/environment';
import { isInside } from '../os/files';
import { stateDir } from '../os/paths';
import { probe } from '../os/programs';
import { agentEntryOf } from '../policy/agent-files';
import type { Diagnosis } from '../policy/diagnosis';
import type { Repository } from '../store/repository';
import { shortList } from '../text/excerpt';
import { missingCopies, untrackedAgentFiles } from '../workspaces/copies';
import { checkoutFolders, redirect, type Redirected } from '../workspaces/environment';
import { isVirtualenv, linksTo } from '../workspaces/python';

const SITE_PACKAGES = 'import site; print(*site.getsitepackages(), site.getusersitepackages(), sep="\\n")';

const warning = (detail: string, fix: string): Diagnosis => ({ subject: 'workspace', level: 'warning', detail, fix });

function diagnoseVariables(redirected: Redirected, { setup, env = {} }: Graph['workspace']): Diagnosis[] {
  const list = (names: string[], fate: string): string[] => {
    const left = names.filter((name) => !Object.hasOwn(env, name));
    return left.length > 0 ? [`${left.join(', ')} (${fate})`] : [];
  };
  const changes = [...list(redirected.pointed, 'pointed at the workspace'), ...list(redirected.dropped, 'dropped')];
  if (changes.length === 0) return [];
  const detail = `These lead into your checkout, so they are changed for agents, checks and setup: ${changes.join('; ')}.`;
  const fix = 'If they need what is there, make it in `workspace.setup`. `workspace.env` sets a variable.';
  return [{ subject: 'environment', detail, ...(setup.length > 0 ? { level: 'ok' } : { level: 'warning', fix }) }];
}

/** No variable says that the machine's own Python has the project installed, so it is asked. */
async function diagnosePython(repo: Repository, env: Record<string, string>): Promise<Diagnosis[]> {
  if (!['pyproject.toml', 'setup.py'].some((name) => existsSync(join(repo.root, name)))) return [];
  const { stdout } = await probe({ command: ['python3'], cwd: '/', env }, '-c', SITE_PACKAGES);
  const found = stdout.split('\n').find((folder) => folder && linksTo(folder, checkoutFolders(repo, process.env)));
  if (found === undefined) return [];
  return [
    warning(
      `Your checkout is installed in ${found}, so a check that runs that Python imports the checkout, not the commit.`,
      'Make a virtualenv in `workspace.setup`, and run the checks with it, as `execgraph init` proposes.',
    ),
  ];
}

async function diagnoseCopies(root: string, copy: string[]): Promise<Diagnosis[]> {
  const missing = (await missingCopies(root, copy)).map((entry) =>
    warning(
      `\`copy\` names ${entry}, which is not in the checkout, so workspaces won't have it.`,
      'Create it, or take it out of `workspace.copy`.',
    ),
  );
  const virtualenvs = copy
    .filter((entry) => isVirtualenv(join(root, entry)))
    .map((entry) =>
      warning(
        `\`copy\` names the virtualenv ${entry}. Its programs and editable installs would still run your checkout.`,
        'Make it in `workspace.setup` instead.',
      ),
    );
  return [...missing, ...virtualenvs];
}

/** A node that is to edit an untracked CLAUDE.md would edit a copy, and its work would be dropped. */
export async function diagnoseAgentFiles(repo: Repository, { nodes }: Graph): Promise<Diagnosis[]> {
  const scopes = nodes
    .map(({ id, state, files }) => ({ id, patterns: state === 'planned' ? files.filter(agentEntryOf) : [] }))
    .filter(({ patterns }) => patterns.length > 0);
  const untracked = scopes.length > 0 ? await untrackedAgentFiles(repo) : [];
  return scopes.flatMap(({ id, patterns }) => {
    const named = untracked.filter((path) => matchesAny(patterns, path));
    if (named.length === 0) return [];
    const detail = `Node ${id} may write ${shortList(named)}, which git doesn't track in your checkout. Its agent gets a copy, and no change to that can land.`;
    return [warning(detail, 'If the change should land, commit the file first.')];
  });
}

function diagnoseStateDir(root: string): Diagnosis[] {
  const manifests = ['node_modules', 'Cargo.toml', 'go.work', 'pyproject.toml'];
  if (!isInside(root, stateDir()) || !manifests.some((name) => existsSync(join(root, name)))) return [];
  return [
    warning(
      `Workspaces are in ${stateDir()}, inside your checkout, so tools that search parent folders find its files.`,
      'Set EXECGRAPH_HOME to a folder outside it.',
    ),
  ];
}

export async function diagnoseWorkspaces(
  repo: Repository,
  workspace: Graph['workspace'] = { setup: [], copy: [] },
): Promise<Diagnosis[]> {
  const redirected = redirect(jobEnvironment(process.env), repo, join(repo.dir, 'workspace'));
  const found = await Promise.all([diagnosePython(repo, redirected.env), diagnoseCopies(repo.root, workspace.copy)]);
  return [...diagnoseVariables(redirected, workspace), ...diagnoseStateDir(repo.root), ...found.flat()];
}
