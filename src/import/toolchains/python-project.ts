// What a Python project declares: its dependencies, and the optional sets of them.
import { listAt, textAt, valueAt } from '../../text/json';
import type { Folder } from './folder';
import { entriesAt, readIni, readToml, textsAt } from './manifests';

export interface PythonProject {
  folder: Folder;
  pyproject: unknown;
  setupCfg: unknown;
}

/** Dependencies that are installed together, when the set is asked for. */
export interface DependencySet {
  kind: 'extra' | 'group';
  name: string;
  packages: string[];
}

export const projectIn = (folder: Folder): PythonProject => ({
  folder,
  pyproject: readToml(folder, 'pyproject.toml'),
  setupCfg: readIni(folder, 'setup.cfg'),
});

/** The normal form of the name that a requirement starts with. */
export const packageName = (requirement: string): string =>
  (/^\s*([\w.-]*)/.exec(requirement)?.[1] ?? '').toLowerCase().replace(/[-_.]+/g, '-');

const keysAt = (value: unknown, ...path: string[]): string[] => entriesAt(value, ...path).map(([key]) => key);

/** The packages that its manager installs unasked. */
export const basePackages = ({ pyproject }: PythonProject): string[] =>
  [
    ...textsAt(pyproject, 'project', 'dependencies'),
    ...textsAt(pyproject, 'tool', 'uv', 'dev-dependencies'),
    ...keysAt(pyproject, 'tool', 'poetry', 'dev-dependencies'),
    ...entriesAt(pyproject, 'tool', 'poetry', 'dependencies')
      .filter(([, source]) => valueAt(source, 'optional') !== true)
      .map(([name]) => name),
  ].map(packageName);

function groupRequirements(groups: unknown, name: string, outer: string[] = []): string[] {
  if (outer.includes(name)) return [];
  return listAt(groups, name).flatMap((item) =>
    typeof item === 'string'
      ? [item]
      : groupRequirements(groups, textAt(item, 'include-group') ?? '', [...outer, name]),
  );
}

/** setup.py is a program, so only extras that it spells out are found. */
function extrasInSetupPy(folder: Folder): [string, string[]][] {
  const table = /extras_require\s*=\s*\{([^}]*)\}/.exec(folder.read('setup.py'))?.[1] ?? '';
  const parts = table.split(/["']([\w-]+)["']\s*:/).slice(1);
  return parts.flatMap((name, index): [string, string[]][] =>
    index % 2 === 0 ? [[name, parts[index + 1]?.match(/(?<=["'])[\w.-]+/g) ?? []]] : [],
  );
}

export function dependencySets({ folder, pyproject, setupCfg }: PythonProject): DependencySet[] {
  const set = (kind: DependencySet['kind'], name: string, requirements: string[]): DependencySet => ({
    kind,
    name,
    packages: requirements.map(packageName),
  });
  const groups = valueAt(pyproject, 'dependency-groups');
  return [
    ...keysAt(groups).map((name) => set('group', name, groupRequirements(groups, name))),
    ...entriesAt(pyproject, 'tool', 'poetry', 'group').map(([name, group]) =>
      set('group', name, keysAt(group, 'dependencies')),
    ),
    ...[
      ...entriesAt(pyproject, 'project', 'optional-dependencies'),
      ...entriesAt(pyproject, 'tool', 'poetry', 'extras'),
      ...extrasInSetupPy(folder),
    ].map(([name, list]) => set('extra', name, textsAt(list))),
    ...entriesAt(setupCfg, 'options.extras_require').map(([name, lines]) =>
      set('extra', name, textsAt(lines).join('').split('\n')),
    ),
  ];
}

/** Names that sets for development commonly have. These hold plugins and stubs, which no configuration names. */
export const FOR_DEVELOPMENT = /^(dev|develop|development|tests?|testing|lint|linting|typing|types|typecheck)$/;

/** The sets for development, and for each tool that is still missing, the first set that has it. */
export function setsToInstall(project: PythonProject, tools: string[]): DependencySet[] {
  const all = dependencySets(project);
  const chosen = all.filter(({ name }) => FOR_DEVELOPMENT.test(name));
  for (const tool of tools) {
    const hasTool = ({ packages }: DependencySet): boolean => packages.includes(tool);
    if (!basePackages(project).includes(tool) && !chosen.some(hasTool)) chosen.push(...all.filter(hasTool).slice(0, 1));
  }
  return chosen;
}
