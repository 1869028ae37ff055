// Python projects: a .venv in the workspace, made by uv, Poetry or pip, with pytest and the configured linters in it.
import { unique } from '../../graph/collections';
import type { Setup } from '../../graph/model';
import { shellWord } from '../../text/escape';
import { textAt, valueAt } from '../../text/json';
import { membersOf, textsAt } from './manifests';
import { buildInputs, dependencyInputs, type LocalDependency, withPathDependencies } from './python-inputs';
import { lintersOf } from './python-linters';
import { basePackages, type DependencySet, projectIn, type PythonProject, setsToInstall } from './python-project';
import { readRequirements, requirementsFiles } from './python-requirements';
import { globInputs, pathInputs, pathWord, type Toolchain } from './toolchain';

const MANIFESTS = [
  'pyproject.toml',
  'requirements.txt',
  'requirements-dev.txt',
  'requirements/base.txt',
  'requirements/dev.txt',
  'setup.py',
];
const NEW_VENV = 'python3 -m venv .venv';
const PIP = '.venv/bin/pip install';
const PYTEST = '.venv/bin/python -m pytest';
/** Poetry prefers the environment that is active, then one in its own folder, which would outlive the workspace. */
const POETRY_IN_WORKSPACE =
  'env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_PATH=.venv POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true';

const editable = (project: PythonProject): LocalDependency => ({ project, isEditable: true });
const namesOf = (sets: DependencySet[], wanted: DependencySet['kind']): string[] =>
  unique(sets.filter(({ kind }) => kind === wanted).map(({ name }) => name));
const flagged = (flag: string, values: string[]): string[] => values.map((value) => `${flag} ${shellWord(value)}`);
const isSet = ({ pyproject }: PythonProject, ...path: string[]): boolean => valueAt(pyproject, ...path) !== undefined;

/** The command that adds those tools which the project's own dependencies lack, if there are any. */
function addMissing(command: string, tools: string[], project: PythonProject, sets: DependencySet[]): string[] {
  const declared = [...basePackages(project), ...sets.flatMap(({ packages }) => packages)];
  const missing = tools.filter((tool) => !declared.includes(tool));
  return missing.length > 0 ? [`${command} ${missing.join(' ')}`] : [];
}

function uvSetup(project: PythonProject, tools: string[]): Setup {
  const { folder, pyproject } = project;
  const workspace = valueAt(pyproject, 'tool', 'uv', 'workspace');
  const globs = [...textsAt(workspace, 'members'), ...textsAt(workspace, 'exclude').map((glob) => `!${glob}`)];
  const members = membersOf(folder, 'pyproject.toml', globs).map(projectIn);
  const local = withPathDependencies([project, ...members].map(editable));
  // uv's own cache keeps the build of a local project until its manifest changes.
  const rebuilt = local
    .filter((one) => !one.isEditable || buildInputs(one.project).length > 0)
    .flatMap((one) => textAt(one.project.pyproject, 'project', 'name') ?? []);
  const sets = setsToInstall(project, tools);
  const isDefault = (group: string): boolean => group === 'dev' && !isSet(project, 'tool', 'uv', 'default-groups');
  const sync = [
    folder.has('uv.lock') ? 'uv sync --frozen' : 'uv sync',
    ...(workspace === undefined ? [] : ['--all-packages']),
    ...flagged('--extra', namesOf(sets, 'extra')),
    ...flagged(
      '--group',
      namesOf(sets, 'group').filter((group) => !isDefault(group)),
    ),
    ...flagged('--reinstall-package', unique(rebuilt)),
  ];
  return {
    run: [sync.join(' '), ...addMissing('uv pip install --python .venv', tools, project, sets)].join(' && '),
    inputs: [
      ...local.flatMap(dependencyInputs),
      ...(workspace === undefined ? [] : globInputs(folder, '**/pyproject.toml')),
      ...pathInputs(folder, 'uv.lock', 'uv.toml', '.python-version'),
    ],
  };
}

function poetrySetup(project: PythonProject, tools: string[]): Setup {
  const sets = setsToInstall(project, tools);
  const isOptional = (group: string): boolean =>
    valueAt(project.pyproject, 'tool', 'poetry', 'group', group, 'optional') === true;
  const install = [
    `${POETRY_IN_WORKSPACE} poetry install`,
    ...flagged('--extras', namesOf(sets, 'extra')),
    ...flagged('--with', namesOf(sets, 'group').filter(isOptional)),
  ];
  return {
    run: [install.join(' '), ...addMissing('.venv/bin/python -m pip install', tools, project, sets)].join(' && '),
    inputs: [
      ...withPathDependencies([editable(project)]).flatMap(dependencyInputs),
      ...pathInputs(project.folder, 'poetry.lock', 'poetry.toml'),
    ],
  };
}

/** An application may keep only settings in pyproject.toml, or list its dependencies elsewhere and not be buildable. */
function isPackage(project: PythonProject, hasRequirements: boolean): boolean {
  const { folder } = project;
  if (folder.has('setup.py') || isSet(project, 'build-system')) return true;
  return isSet(project, 'project') && (!hasRequirements || folder.find(/^src\//).length > 0);
}

function pipSetup(project: PythonProject, tools: string[]): Setup {
  const { folder } = project;
  const files = requirementsFiles(folder);
  const { inputs, local, hasHashes } = readRequirements(folder, files);
  const sets = setsToInstall(project, tools);
  const [extras, groups] = [namesOf(sets, 'extra'), namesOf(sets, 'group')];
  const isListed = local.some((one) => one.project.folder.prefix === folder.prefix);
  const installsItself = !isListed && isPackage(project, files.length > 0);
  const listed = files.map((file) => `-r ${pathWord(file)}`);
  const own = [
    ...(installsItself ? flagged('-e', [extras.length > 0 ? `.[${extras.join(',')}]` : '.']) : []),
    ...flagged('--group', groups),
  ];
  const installs = [
    // The pip that a new environment starts with may be too old for groups.
    ...(groups.length > 0 ? [["'pip>=25.1'"]] : []),
    ...(hasHashes ? [listed, [...tools, ...own]] : [[...tools, ...listed, ...own]]),
  ];
  return {
    run: [NEW_VENV, ...installs.map((words) => `${PIP} ${words.join(' ')}`)].join(' && '),
    inputs: [
      ...inputs,
      ...withPathDependencies(installsItself ? [editable(project), ...local] : local).flatMap(dependencyInputs),
      ...pathInputs(folder, 'pyproject.toml', '.python-version'),
    ],
  };
}

function managerOf(project: PythonProject): 'uv' | 'poetry' | 'pip' {
  if (project.folder.has('uv.lock')) return 'uv';
  if (project.folder.has('poetry.lock')) return 'poetry';
  // pip would not see what these declare.
  if (['workspace', 'sources', 'dev-dependencies'].some((key) => isSet(project, 'tool', 'uv', key))) return 'uv';
  return ['group', 'dev-dependencies'].some((key) => isSet(project, 'tool', 'poetry', key)) ? 'poetry' : 'pip';
}

export const python: Toolchain = {
  manifests: MANIFESTS,
  reads: new RegExp(
    [
      /(^|\/)(pyproject\.toml|setup\.(py|cfg)|tox\.ini|\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.isort\.cfg)$/,
      /(^|\/)\.pre-commit-config\.yaml$|(requirements|constraints).*\.(txt|in)$/,
    ]
      .map(({ source }) => source)
      .join('|'),
  ),
  tests: ['*test_*.py', '*_test.py'],
  existing(folder) {
    const project = projectIn(folder);
    const manager = managerOf(project);
    const { packages, commands } = lintersOf(project);
    // A plain `uv run` may rewrite the lock file.
    const runner = manager === 'uv' ? 'uv run --no-sync ' : '.venv/bin/';
    return {
      setup: { uv: uvSetup, poetry: poetrySetup, pip: pipSetup }[manager](project, ['pytest', ...packages]),
      linters: commands.map((command) => runner + command),
      checks: [manager === 'uv' ? `${runner}pytest` : PYTEST],
      activate: '. .venv/bin/activate',
    };
  },
  planned(folder) {
    const listed = requirementsFiles(folder);
    const packages = listed.length > 0 ? listed.map((file) => `-r ${pathWord(file)}`).join(' ') : '-e .';
    const inputs = pathInputs(folder, ...MANIFESTS.filter((name) => folder.has(name)), ...listed);
    return { setup: { run: `${NEW_VENV} && ${PIP} pytest ${packages}`, inputs }, checks: [PYTEST] };
  },
};
