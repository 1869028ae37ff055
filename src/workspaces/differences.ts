// What the user's checkout has that a workspace does not.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { gitIn, records, type RunRefs } from '../git/git';
import type { Difference } from '../policy/lacks';
import { redirect } from './environment';
import { isVirtualenv } from './python';
import type { Workspace } from './workspace';

const MAX_PATHS = 1000;
const DEPENDENCY_FOLDERS = ['node_modules', 'vendor', 'bundle', 'Pods', 'deps', '.yarn'];
const ENV_FILE = /^\.env($|\.)/;
/** Files that name others without reading them. */
const NOT_CODE = /ignore$|\.(md|rst|txt)$|(^|\/)execution-graph\.ya?ml$/;

/** Those of the words that the commit's code holds. */
async function wordsInCode(refs: RunRefs, commit: string, words: string[]): Promise<Set<string>> {
  if (words.length === 0) return new Set();
  const grep = ['grep', '--no-color', '--no-line-number', '--no-column', '-zoIwF', '--max-count=20', '-f', '-', commit];
  const found = records(await gitIn(refs, grep, { input: words.join('\n'), okCodes: [1] }), '\n');
  const matches = found.map((line) => line.slice(commit.length + 1).split('\0'));
  return new Set(matches.flatMap(([file = '', word = '']) => (NOT_CODE.test(file) ? [] : word)));
}

/** The names alone: the values may be secrets. */
async function variablesIn(file: string): Promise<string[]> {
  const text = await readFile(file, 'utf8').catch(() => '');
  return [...text.matchAll(/^\s*(?:export +)?(\w{3,}) *=/gm)].map(([, name = '']) => name);
}

async function untrackedDifferences(refs: RunRefs, workspace: Workspace, commit: string): Promise<Difference[]> {
  const paths = records(await gitIn(refs, ['ls-files', '-z', '--others', '--directory']))
    .filter((path) => !path.includes('\n') && !existsSync(join(workspace.path, path)))
    .slice(0, MAX_PATHS);
  // The names of folders, such as dist, are too common in code to mean anything.
  const files = paths.filter((path) => !path.endsWith('/')).map((path) => basename(path));
  const inCode = await wordsInCode(
    refs,
    commit,
    files.some((name) => ENV_FILE.test(name)) ? [...files, 'dotenv'] : files,
  );
  return Promise.all(
    paths.map(async (path): Promise<Difference> => {
      const [name, file] = [basename(path), join(refs.root, path)];
      const isInstalled = path.endsWith('/') && (DEPENDENCY_FOLDERS.includes(name) || isVirtualenv(file));
      const isEnvFile = ENV_FILE.test(name) && !isInstalled;
      return {
        lack: { kind: isInstalled ? 'dependencies' : 'file', path },
        words: [name, ...(isEnvFile ? await variablesIn(file) : [])],
        isNamedInCode: inCode.has(name) || (isEnvFile && inCode.has('dotenv')),
      };
    }),
  );
}

export async function differencesFromCheckout(
  refs: RunRefs,
  shell: Record<string, string>,
  workspace: Workspace,
  commit: string,
): Promise<Difference[]> {
  const status = await gitIn(refs, ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=no']);
  const uncommitted = records(status).map((entry): Difference => {
    const path = entry.slice(3);
    return { lack: { kind: 'uncommitted', path }, words: [basename(path)], isNamedInCode: false };
  });
  const { env, pointed, dropped } = redirect(shell, refs, workspace.path);
  const leadsNowhere = (name: string): boolean =>
    (env[name] ?? '').split(':').some((entry) => entry.includes(workspace.path) && !existsSync(entry));
  const variables = [...pointed.filter(leadsNowhere), ...dropped].map((name): Difference => ({
    lack: { kind: 'variable', name },
    words: [name],
    isNamedInCode: false,
  }));
  return [...(await untrackedDifferences(refs, workspace, commit)), ...uncommitted, ...variables];
}
