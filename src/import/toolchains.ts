// Proposes setup commands and checks from a repository's files.
import { unique } from '../graph/collections';
import type { Setup } from '../graph/model';
import { shellWord } from '../text/escape';
import { textAt, tryParseJson } from '../text/json';
import { testedName } from './paths';

export interface RepoFiles {
  /** The files at the root and one folder down that git does not ignore. */
  files: string[];
  ignored: string[];
  /** The content of those files that `isManifest` picks. */
  manifests: Record<string, string>;
}

export interface Proposals {
  setup: Setup[];
  copy: string[];
  checks: string[];
  /** Manifests that the plan has yet to create. */
  awaited: string[];
}

interface Folder {
  has(name: string): boolean;
  read(name: string): string;
}

interface Toolchain {
  manifests: string[];
  /** Pathspecs of test files. The test command fails if there are none. */
  tests: string[];
  existing(folder: Folder): Commands;
  /** For a project that the plan is about to create. */
  planned(folder: Folder): Commands;
}

interface Commands {
  setup?: Setup;
  checks: string[];
}

const NODE_MANAGERS = [
  { name: 'pnpm', lock: 'pnpm-lock.yaml', install: 'pnpm install --frozen-lockfile' },
  { name: 'yarn', lock: 'yarn.lock', install: 'yarn install --frozen-lockfile' },
  { name: 'bun', lock: 'bun.lock', install: 'bun install --frozen-lockfile' },
  { name: 'npm', lock: 'package-lock.json', install: 'npm ci' },
];
// What setup creates is never committed, so it must leave the lock file for an agent to write.
const UNLOCKED_INSTALL = { run: 'npm install --no-save', inputs: ['package.json'] };

const node: Toolchain = {
  manifests: ['package.json'],
  tests: ['*[._]test.*', '*.spec.*', 'test*.*js', 'test*.ts', '*__tests__/*'],
  existing(folder) {
    const manager = NODE_MANAGERS.find(({ lock }) => folder.has(lock));
    const manifest = tryParseJson(folder.read('package.json'));
    const usable = ['typecheck', 'lint', 'build', 'test'].filter((name) => {
      const script = textAt(manifest, 'scripts', name);
      return script !== undefined && !/no test specified|--watch(?!\w*=false)|--fix|--write/.test(script);
    });
    const name = manager?.name ?? 'npm';
    const install = folder.has('.yarnrc.yml') ? 'yarn install --immutable' : manager?.install;
    return {
      setup: manager && install ? { run: install, inputs: ['package.json', manager.lock] } : UNLOCKED_INSTALL,
      checks: usable.map((script) => (script === 'test' && name !== 'bun' ? `${name} test` : `${name} run ${script}`)),
    };
  },
  planned(folder) {
    const usesPnpm = folder.has('pnpm-lock.yaml') || folder.has('pnpm-workspace.yaml');
    const setup = usesPnpm ? { ...UNLOCKED_INSTALL, run: 'pnpm install --no-lockfile' } : UNLOCKED_INSTALL;
    return { setup, checks: [usesPnpm ? 'pnpm test' : 'npm test'] };
  },
};

const PYTHON_MANAGERS = [
  { name: 'uv', lock: 'uv.lock', install: 'uv sync --frozen' },
  { name: 'poetry', lock: 'poetry.lock', install: 'poetry install' },
];
const PYTHON_MANIFESTS = ['pyproject.toml', 'requirements.txt', 'requirements-dev.txt', 'setup.py'];

function virtualEnvironment(folder: Folder): Required<Commands> {
  const inputs = PYTHON_MANIFESTS.filter((name) => folder.has(name));
  const requirements = inputs.filter((name) => name.endsWith('.txt')).map((name) => `-r ${name}`);
  const extra = /^(dev|tests?) *= *\[/m.exec(folder.read('pyproject.toml'))?.[1];
  const packages = requirements.length > 0 ? requirements.join(' ') : `-e ${extra ? `'.[${extra}]'` : '.'}`;
  return {
    setup: { run: `python3 -m venv .venv && .venv/bin/pip install pytest ${packages}`, inputs },
    checks: ['.venv/bin/python -m pytest'],
  };
}

const python: Toolchain = {
  manifests: PYTHON_MANIFESTS,
  tests: ['*test_*.py', '*_test.py'],
  existing(folder) {
    const manager = PYTHON_MANAGERS.find(({ lock }) => folder.has(lock));
    if (!manager) return virtualEnvironment(folder);
    const setup = { run: manager.install, inputs: ['pyproject.toml', manager.lock] };
    return { setup, checks: [`${manager.name} run pytest`] };
  },
  planned: virtualEnvironment,
};

const compiled = (manifest: string, extension: string, checks: string[]): Toolchain => ({
  manifests: [manifest],
  tests: [`*.${extension}`],
  existing: () => ({ checks }),
  planned: () => ({ checks: checks.slice(-1) }),
});

const TOOLCHAINS = [
  node,
  python,
  compiled('go.mod', 'go', ['go vet ./...', 'go test ./...']),
  compiled('Cargo.toml', 'rs', ['cargo test']),
];

export const isManifest = (path: string): boolean => /(^|\/)(package\.json|pyproject\.toml|Makefile)$/.test(path);

const NOT_THE_PROJECT = /^(\.|(docs?|examples?|tests?|vendor|third_party|node_modules)\/)/;

/** The root if it has the manifest, else each folder below it that does. */
function prefixesOf({ manifests }: Toolchain, files: string[]): string[] {
  const found = files.flatMap((path) => {
    const prefix = /^[^/]+\//.exec(path)?.[0] ?? '';
    return manifests.includes(path.slice(prefix.length)) && !NOT_THE_PROJECT.test(path) ? [prefix] : [];
  });
  return found.includes('') ? [''] : unique(found);
}

/** `planned`: the paths that the plan's tasks name. */
export function proposeCommands({ files, ignored, manifests }: RepoFiles, planned: string[] = []): Proposals {
  const proposals: Proposals = { setup: [], copy: ignored.filter(isEnvironmentFile), checks: [], awaited: [] };
  const folderOf = (prefix: string, paths: string[]): Folder => ({
    has: (name) => paths.includes(prefix + name),
    read: (name) => manifests[prefix + name] ?? '',
  });
  const add = (prefix: string, { setup, checks }: Commands, guard = (check: string): string => check): void => {
    const cd = prefix && `cd ${shellWord(prefix.startsWith('-') ? `./${prefix}` : prefix)} && `;
    if (setup) proposals.setup.push({ run: cd + setup.run, inputs: setup.inputs.map((input) => prefix + input) });
    proposals.checks.push(...checks.map((check) => guard(cd + check)));
  };

  const isNew = TOOLCHAINS.every((toolchain) => prefixesOf(toolchain, files).length === 0);
  const expected = isNew ? planned : [];
  for (const toolchain of TOOLCHAINS) {
    for (const prefix of prefixesOf(toolchain, files)) add(prefix, toolchain.existing(folderOf(prefix, files)));
    for (const prefix of prefixesOf(toolchain, expected)) {
      const folder = folderOf(prefix, expected);
      const manifest = prefix + toolchain.manifests.find((name) => folder.has(name))!;
      const tests = toolchain.tests.map((pathspec) => shellWord(prefix + pathspec)).join(' ');
      // If the plan names no test file, a check that waited for one would never run.
      const waits = toolchain.tests.length === 1 || planned.some((path) => path.startsWith(prefix) && testedName(path));
      const ready = `[ -f ${shellWord(manifest)} ]${waits ? ` && git ls-files -- ${tests} | grep -q .` : ''}`;
      add(prefix, toolchain.planned(folder), (check) => `if ${ready}; then ${check}; fi`);
      proposals.awaited.push(manifest);
    }
  }
  // A Makefile's targets win over the guesses above.
  const targets = ['lint', 'test', 'check'].filter((target) =>
    new RegExp(`^${target} *:(?!=)`, 'm').test(manifests.Makefile ?? ''),
  );
  if (targets.includes('test') || targets.includes('check'))
    proposals.checks = targets.slice(0, 2).map((target) => `make ${target}`);
  return proposals;
}

const isEnvironmentFile = (path: string): boolean => /^([\w.-]+\/)?\.env(\.(local|test|development)){0,2}$/.test(path);
