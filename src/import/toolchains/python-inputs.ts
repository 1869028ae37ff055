// The files that installing a Python project reads. An editable install of plain Python sees the source as it is
// now, so it reads only the metadata. Whatever is not known to be such an install may read the whole tree.
import { textAt, valueAt } from '../../text/json';
import type { Folder } from './folder';
import { entriesAt, textsAt } from './manifests';
import { projectIn, type PythonProject } from './python-project';
import { globInputs, pathInputs, WHOLE_TREE } from './toolchain';

/** Build backends that compile and generate nothing, unless they are told to. */
const PLAIN_BACKEND = /^(setuptools|hatchling|flit_core|poetry|pdm|uv_build)\b/;
/** A setup.py that leaves everything to the other files. */
const EMPTY_SETUP_PY =
  /^(\s|import setuptools|from setuptools import setup|if __name__ == .__main__.:|(setuptools\.)?setup\(\))*$/;
/** A version that comes from git, and from no file. */
const VERSION_FROM_GIT = /^(setuptools[-_]scm|hatch[-_]vcs|(poetry|uv)[-_]dynamic[-_]versioning)/;
const PLAIN_BUILD_NEEDS =
  /^(setuptools|wheel|hatchling|flit[-_]core|poetry([-_]core)?|pdm[-_]backend|uv[-_]build)(?![\w-])/;

function runsOwnBuild({ folder, pyproject }: PythonProject): boolean {
  const hatch = valueAt(pyproject, 'tool', 'hatch');
  const hatchBuilds = [valueAt(hatch, 'build'), valueAt(hatch, 'build', 'targets', 'wheel')];
  const settings = [
    valueAt(pyproject, 'build-system', 'backend-path'),
    valueAt(pyproject, 'tool', 'setuptools', 'ext-modules'),
    valueAt(pyproject, 'tool', 'setuptools', 'cmdclass'),
    valueAt(pyproject, 'tool', 'setuptools', 'script-files'),
    valueAt(pyproject, 'tool', 'setuptools', 'data-files'),
    valueAt(pyproject, 'tool', 'poetry', 'build'),
    valueAt(pyproject, 'tool', 'pdm', 'build', 'custom-hook'),
    valueAt(hatch, 'metadata', 'hooks'),
    ...hatchBuilds.flatMap((build) => [valueAt(build, 'force-include'), valueAt(build, 'shared-data')]),
    ...hatchBuilds.flatMap((build) => entriesAt(build, 'hooks').filter(([name]) => name !== 'vcs')),
  ];
  return (
    settings.some((setting) => setting !== undefined) ||
    folder.has('pdm_build.py') ||
    folder.has('hatch_build.py') ||
    !EMPTY_SETUP_PY.test(folder.read('setup.py').replace(/#.*/g, '')) ||
    /^(cmdclass|scripts) *=|^\[options\.data_files\]/m.test(folder.read('setup.cfg')) ||
    !PLAIN_BACKEND.test(textAt(pyproject, 'build-system', 'build-backend') ?? 'setuptools') ||
    textsAt(pyproject, 'build-system', 'requires').some(
      (need) => !PLAIN_BUILD_NEEDS.test(need) && !VERSION_FROM_GIT.test(need),
    )
  );
}

/** The files of metadata that is worked out during the build. */
function dynamicInputs({ folder, pyproject, setupCfg }: PythonProject): string[] {
  const isFromGit = textsAt(pyproject, 'build-system', 'requires').some((need) => VERSION_FROM_GIT.test(need));
  const fromPyproject = textsAt(pyproject, 'project', 'dynamic').flatMap((field) => {
    const source = valueAt(pyproject, 'tool', 'setuptools', 'dynamic', field);
    const files = [
      ...textsAt(source, 'file'),
      ...entriesAt(source).flatMap(([, extra]) => textsAt(extra, 'file')),
      ...(field === 'version' ? textsAt(pyproject, 'tool', 'hatch', 'version', 'path') : []),
    ];
    if (files.length > 0) return pathInputs(folder, ...files);
    const isStated = valueAt(pyproject, 'tool', 'poetry', field) !== undefined;
    // Such as `attr`, which may import the package.
    return isStated || (field === 'version' && isFromGit) ? [] : [WHOLE_TREE];
  });
  const fromSetupCfg = ['metadata', 'options', 'options.extras_require']
    .flatMap((section) => entriesAt(setupCfg, section).flatMap(([, value]) => textsAt(value)))
    .flatMap((value) => {
      if (value.startsWith('attr:')) return [WHOLE_TREE];
      const files = value.startsWith('file:') ? value.slice('file:'.length).split(',') : [];
      return pathInputs(folder, ...files.map((file) => file.trim()));
    });
  return [...fromPyproject, ...fromSetupCfg];
}

/** What a build reads besides the manifests. */
export const buildInputs = (project: PythonProject): string[] =>
  runsOwnBuild(project) ? [WHOLE_TREE] : dynamicInputs(project);

/** The inputs of installing a project as editable. */
export function editableInputs(project: PythonProject): string[] {
  const { folder, pyproject } = project;
  // The build fails if a file that the metadata names is gone.
  const named = [
    ...textsAt(pyproject, 'project', 'readme'),
    ...textsAt(pyproject, 'project', 'readme', 'file'),
    ...textsAt(pyproject, 'project', 'license', 'file'),
    ...textsAt(pyproject, 'project', 'license-files'),
    ...textsAt(pyproject, 'tool', 'poetry', 'readme'),
  ];
  const usesSetuptools = (textAt(pyproject, 'build-system', 'build-backend') ?? 'setuptools').startsWith('setuptools');
  return [
    ...pathInputs(folder, 'pyproject.toml', ...(usesSetuptools ? ['setup.py', 'setup.cfg'] : []), ...named),
    // Outside a src layout, setuptools records which packages there are.
    ...(usesSetuptools && folder.find(/^src\//).length === 0 ? globInputs(folder, '*/__init__.py') : []),
    ...buildInputs(project),
  ];
}

/** A project, a wheel or an archive in the repository, on which another depends. */
export interface LocalDependency {
  project: PythonProject;
  isEditable: boolean;
}

export function localDependency(folder: Folder, path: string, isEditable: boolean): LocalDependency[] {
  const target = folder.at(path);
  return target ? [{ project: projectIn(target), isEditable }] : [];
}

/** One that is not editable is copied, so all of it counts. */
export function dependencyInputs({ project, isEditable }: LocalDependency): string[] {
  return isEditable ? editableInputs(project) : [...pathInputs(project.folder, '.'), ...buildInputs(project)];
}

function pathDependencies({ folder, pyproject }: PythonProject): LocalDependency[] {
  const poetry = valueAt(pyproject, 'tool', 'poetry');
  const sources = [
    ...entriesAt(pyproject, 'tool', 'uv', 'sources'),
    ...entriesAt(poetry, 'dependencies'),
    ...entriesAt(poetry, 'dev-dependencies'),
    ...entriesAt(poetry, 'group').flatMap(([, group]) => entriesAt(group, 'dependencies')),
  ].flatMap(([, source]) => [source].flat());
  const fromSources = sources.flatMap((source) => {
    const isEditable = valueAt(source, 'editable') === true || valueAt(source, 'develop') === true;
    return textsAt(source, 'path').flatMap((path) => localDependency(folder, path, isEditable));
  });
  const requirements = [
    ...textsAt(pyproject, 'project', 'dependencies'),
    ...[
      ...entriesAt(pyproject, 'project', 'optional-dependencies'),
      ...entriesAt(pyproject, 'dependency-groups'),
    ].flatMap(([, list]) => textsAt(list)),
  ];
  const fromUrls = requirements.flatMap((requirement) => {
    const path = /@\s*(?:\{root:uri\}\/|file:\/*\$\{PROJECT_ROOT\}\/|file:|(?=\.))([^\s;]+)/.exec(requirement)?.[1];
    return path ? localDependency(folder, path, false) : [];
  });
  return [...fromSources, ...fromUrls];
}

/** These, and all in the repository that they depend on. */
export function withPathDependencies(installed: LocalDependency[]): LocalDependency[] {
  const keyOf = ({ project, isEditable }: LocalDependency): string => `${isEditable} ${project.folder.prefix}`;
  const found = new Map(installed.map((one) => [keyOf(one), one]));
  for (const { project } of found.values()) {
    for (const one of pathDependencies(project)) if (!found.has(keyOf(one))) found.set(keyOf(one), one);
  }
  return [...found.values()];
}
