// The linters and type checkers that a Python project configures. None of their commands may edit a file.
import { shellWord } from '../../text/escape';
import { valueAt } from '../../text/json';
import type { Folder } from './folder';
import { readIni, readToml, textsAt } from './manifests';
import type { PythonProject } from './python-project';
import { pathWord } from './toolchain';

interface Linter {
  /** Its package, its program, and its table under `tool` in pyproject.toml. */
  name: string;
  /** Its own files of settings. */
  files: string[];
  /** Files of many tools, in which it reads a section. */
  sharedIni?: string[];
  /** The arguments of each check. */
  checks(settings: unknown, folder: Folder): string[];
}

export interface Linters {
  packages: string[];
  commands: string[];
}

const isSet = (settings: unknown, ...keys: string[]): boolean =>
  keys.some((key) => valueAt(settings, key) !== undefined);

/** The folder `src`, else the packages at the top. */
function sourcesOf(folder: Folder): string[] {
  if (folder.find(/^src\/.*\.py$/).length > 0) return ['src'];
  return folder.find(/^(?!(tests?|docs?|examples?)\/)[^/]+\/__init__\.py$/).map((path) => path.split('/')[0]!);
}

const pyright = (name: string, files: string[]): Linter => ({
  name,
  files,
  checks: () => ['--pythonpath .venv/bin/python'],
});

// Most skip .venv by default, but not once the project has replaced their list of what to skip.
const LINTERS: Linter[] = [
  {
    name: 'ruff',
    files: ['.ruff.toml', 'ruff.toml'],
    checks(settings, folder) {
      const skip = isSet(settings, 'exclude') ? ' --config \'extend-exclude = [".venv"]\'' : '';
      const formats =
        isSet(settings, 'format') || /\bid: *["']?ruff-format/.test(folder.read('.pre-commit-config.yaml'));
      return [`check --no-fix${skip} .`, ...(formats ? [`format --check${skip} .`] : [])];
    },
  },
  {
    name: 'black',
    files: [],
    checks(settings) {
      if (!isSet(settings, 'exclude')) return ['--check .'];
      // The flag replaces the setting of the same name.
      const skipped = ['/\\.venv/', ...textsAt(settings, 'extend-exclude')].join('|');
      return [`--check --extend-exclude ${shellWord(skipped)} .`];
    },
  },
  {
    name: 'isort',
    files: ['.isort.cfg'],
    sharedIni: ['setup.cfg', 'tox.ini'],
    checks: (settings) => [isSet(settings, 'skip') ? '--check-only --extend-skip .venv .' : '--check-only .'],
  },
  {
    name: 'flake8',
    files: ['.flake8'],
    sharedIni: ['setup.cfg', 'tox.ini'],
    checks(settings) {
      // It never skips .venv by itself, and the flag replaces the setting of the same name.
      const own = ['extend-exclude', 'extend_exclude'].flatMap((key) => textsAt(settings, key));
      const skipped = ['.venv', ...own.flatMap((list) => list.split(/[\s,]+/))].filter(Boolean);
      return [`--extend-exclude ${shellWord(skipped.join(','))}`];
    },
  },
  {
    name: 'pylint',
    files: ['pylintrc', '.pylintrc', 'pylintrc.toml', '.pylintrc.toml'],
    sharedIni: ['setup.cfg', 'tox.ini'],
    checks(_, folder) {
      const sources = sourcesOf(folder).map(pathWord);
      return [sources.length > 0 ? `--recursive=y ${sources.join(' ')}` : '--recursive=y --ignore=.venv .'];
    },
  },
  {
    name: 'mypy',
    files: ['mypy.ini', '.mypy.ini'],
    sharedIni: ['setup.cfg'],
    checks: (settings, folder) => [
      isSet(settings, 'files', 'packages', 'modules') ? '' : sourcesOf(folder).map(pathWord).join(' ') || '.',
    ],
  },
  pyright('pyright', ['pyrightconfig.json']),
  pyright('basedpyright', []),
];

/** Undefined if the project does not configure it. */
function settingsOf({ name, files, sharedIni = [] }: Linter, { folder, pyproject }: PythonProject): unknown {
  const sectionIn = (file: string): unknown => {
    const sections = readIni(folder, file);
    const title = Object.keys(sections).find((one) => one.replace(/^tool:|\..*/g, '') === name);
    return title && sections[title];
  };
  const own = files.find((file) => folder.has(file));
  if (own) return (own.endsWith('.toml') ? readToml(folder, own) : sectionIn(own)) ?? {};
  return valueAt(pyproject, 'tool', name) ?? sharedIni.map(sectionIn).find(Boolean);
}

export function lintersOf(project: PythonProject): Linters {
  const found: Linters = { packages: [], commands: [] };
  for (const linter of LINTERS) {
    const settings = settingsOf(linter, project);
    if (settings === undefined) continue;
    found.packages.push(linter.name);
    found.commands.push(...linter.checks(settings, project.folder).map((args) => `${linter.name} ${args}`.trim()));
  }
  // flake8 reads pyproject.toml only through this plugin.
  if (valueAt(project.pyproject, 'tool', 'flake8') !== undefined) found.packages.push('flake8-pyproject');
  return found;
}
