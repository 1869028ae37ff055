// Proposes setup commands, copies, checks and rules for commits from a repository's files.
import { unique } from '../../graph/collections';
import type { Graph, Setup } from '../../graph/model';
import { shellWord } from '../../text/escape';
import { testedName } from '../paths';
import { cargo } from './cargo';
import { isAboutCommits, proposeCommits } from './commits';
import { Folder, type GitSettings, type RepoFiles } from './folder';
import { go } from './go';
import { node } from './node';
import { python } from './python';
import { type Commands, inFolder, type Toolchain, WHOLE_TREE } from './toolchain';

export type { GitSettings, RepoFiles };
export { WHOLE_TREE };

export interface Proposals {
  setup: Setup[];
  copy: string[];
  checks: string[];
  /** Scripts that would be checks, if they did not watch or edit files. */
  leftOut?: string[];
  /** Manifests that the plan has yet to create. */
  awaited: string[];
  commits?: Graph['commits'];
  sandbox?: true;
}

const TOOLCHAINS = [node, python, go, cargo];

export const isManifest = (path: string): boolean =>
  path === 'Makefile' || isAboutCommits(path) || TOOLCHAINS.some(({ reads }) => reads.test(path));

const NOT_THE_PROJECT = /^(\.|(docs?|examples?|tests?|vendor|third_party|node_modules)\/)/;

/** The root if it has the manifest, else each folder just below it that does. */
function projectsOf({ manifests }: Toolchain, root: Folder): Folder[] {
  const isProject = (folder: Folder): boolean => manifests.some((name) => folder.has(name));
  if (isProject(root)) return [root];
  return unique(root.find(/\//).map((path) => path.slice(0, path.indexOf('/') + 1)))
    .filter((prefix) => !NOT_THE_PROJECT.test(prefix))
    .flatMap((prefix) => root.at(prefix) ?? [])
    .filter(isProject);
}

/** The commands as they run from the root. */
function fromRoot({ prefix }: Folder, { setup, linters = [], checks, leftOut, activate }: Commands): Commands {
  const moved = (command: string): string => inFolder(prefix, command);
  return {
    setup: setup && { ...setup, run: moved(setup.run) },
    linters: linters.map(moved),
    checks: checks.map(moved),
    leftOut: leftOut?.map(moved),
    activate: prefix ? undefined : activate,
  };
}

/** Its checks pass until there is something to test. */
function plannedProject(toolchain: Toolchain, folder: Folder): Commands & { manifest: string } {
  const manifest = folder.prefix + toolchain.manifests.find((name) => folder.has(name))!;
  const tests = toolchain.tests.map((pathspec) => shellWord(folder.prefix + pathspec)).join(' ');
  // If the plan names no test file, a check that waited for one would never run.
  const waits = toolchain.tests.length === 1 || folder.find(/./).some((name) => testedName(folder.prefix + name));
  const ready = `[ -f ${shellWord(manifest)} ]${waits ? ` && git ls-files -- ${tests} | grep -q .` : ''}`;
  const { setup, checks } = fromRoot(folder, toolchain.planned(folder));
  return { setup, checks: checks.map((check) => `if ${ready}; then ${check}; fi`), manifest };
}

/** A Makefile's targets win over the toolchains' guesses. */
function checksOf(projects: Commands[], makefile: string): string[] {
  const targets = ['lint', 'test', 'check'].filter((target) => new RegExp(`^${target} *:(?!=)`, 'm').test(makefile));
  if (!targets.includes('test') && !targets.includes('check'))
    return projects.flatMap(({ linters = [], checks }) => [...linters, ...checks]);
  const activations = projects.flatMap(({ activate }) => activate ?? []);
  return [
    ...(targets.includes('lint') ? [] : projects.flatMap(({ linters = [] }) => linters)),
    ...targets.slice(0, 2).map((target) => [...activations, `make ${target}`].join(' && ')),
  ];
}

/** The whole tree stands for every tracked file. A build may also read the copies, which are not tracked. */
const completed = ({ run, inputs }: Setup, copy: string[]): Setup => ({
  run,
  inputs: inputs.includes(WHOLE_TREE) ? [WHOLE_TREE, ...copy] : unique(inputs),
});

const isEnvironmentFile = (path: string): boolean =>
  /(^|\/)\.env(\.(local|test|development)){0,2}$/.test(path) && !/(^|\/)node_modules\//.test(path);

/** `planned`: the paths that the plan's tasks name. */
export function proposeCommands(repoFiles: RepoFiles, planned: string[] = []): Proposals {
  const { files, ignored, manifests, git, hasSandbox } = repoFiles;
  const root = Folder.root(files, manifests);
  const existing = TOOLCHAINS.flatMap((toolchain) =>
    projectsOf(toolchain, root).map((folder) => fromRoot(folder, toolchain.existing(folder))),
  );
  const expected = Folder.root(existing.length === 0 ? planned : []);
  const awaited = TOOLCHAINS.flatMap((toolchain) =>
    projectsOf(toolchain, expected).map((folder) => plannedProject(toolchain, folder)),
  );
  const projects = [...existing, ...awaited];
  const leftOut = existing.flatMap((project) => project.leftOut ?? []);
  const copy = ignored.filter(isEnvironmentFile);
  const steps = projects.flatMap(({ setup }) => (setup ? [completed(setup, copy)] : []));
  const runsAlways = ({ inputs }: Setup): number => Number(inputs.includes(WHOLE_TREE));
  return {
    // Steps after one that runs again run again too.
    setup: steps.sort((a, b) => runsAlways(a) - runsAlways(b)),
    copy,
    checks: checksOf(projects, root.read('Makefile')),
    leftOut: leftOut.length > 0 ? leftOut : undefined,
    awaited: awaited.map(({ manifest }) => manifest),
    commits: proposeCommits(root, git),
    sandbox: hasSandbox || undefined,
  };
}
