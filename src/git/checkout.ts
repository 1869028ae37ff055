// Reading the user's checkout. Nothing here writes to it.
import { readFile, stat } from 'node:fs/promises';
import { badInput, hasCode } from '../errors';
import { isInside, resolveInside } from '../os/files';
import type { Diagnosis } from '../policy/diagnosis';
import { git, isRefusal, records } from './git';
import { signsCommits, diagnoseSigning } from './signing';

const MAX_FILE_MB = 10;
const OLDEST = { major: 2, minor: 38 };

const commitOf = (root: string, name: string): Promise<string> =>
  git(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`], { okCodes: [1, 128] });

/** The commit that a run would start from, and the changes in the checkout that it would leave out. */
export async function inspectCheckout(
  root: string,
  baseRef?: string,
): Promise<{ base: string; uncommitted: string[] }> {
  const [base, status] = await Promise.all([
    commitOf(root, baseRef ?? 'HEAD'),
    git(root, ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal']),
  ]);
  if (/^[0-9a-f]+$/.test(base)) return { base, uncommitted: records(status).map((entry) => entry.slice(3)) };
  throw badInput(
    baseRef === undefined
      ? 'This repository has no commits to start from. Make one: git add -A && git commit -m "Start"'
      : `${baseRef} names no commit in this repository. Give a branch, a tag or a commit's hash.`,
  );
}

async function diagnoseVersion(): Promise<Diagnosis> {
  const subject = 'git';
  const fix = `Install git ${OLDEST.major}.${OLDEST.minor} or later.`;
  try {
    const detail = await git('.', ['version']);
    const [major = 0, minor = 0] = detail.match(/\d+/g)?.map(Number) ?? [];
    return major > OLDEST.major || (major === OLDEST.major && minor >= OLDEST.minor)
      ? { subject, level: 'ok', detail }
      : { subject, level: 'failure', detail: `${detail} is too old.`, fix };
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return { subject, level: 'failure', detail: 'git is not on PATH.', fix };
    throw error;
  }
}

async function diagnoseIdentity(root: string): Promise<Diagnosis> {
  const subject = 'git identity';
  try {
    const [author] = await Promise.all([
      git(root, ['var', 'GIT_AUTHOR_IDENT']),
      git(root, ['var', 'GIT_COMMITTER_IDENT']),
    ]);
    return { subject, level: 'ok', detail: author.replace(/ \d+ [+-]\d+$/, '') };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return {
      subject,
      level: 'failure',
      detail: 'git has no name and email address to commit with.',
      fix: 'git config --global user.name "Your Name" && git config --global user.email you@example.com',
    };
  }
}

async function diagnoseBranches(root: string): Promise<Diagnosis[]> {
  if (!(await commitOf(root, 'refs/heads/execgraph'))) return [];
  return [
    {
      subject: 'git branches',
      level: 'failure',
      detail: 'a branch named execgraph keeps git from making the branch execgraph/<run>.',
      fix: 'git branch -m execgraph execgraph-work',
    },
  ];
}

/** Checks that git can do what a run needs. */
export async function diagnoseGit(root: string): Promise<Diagnosis[]> {
  const version = await diagnoseVersion();
  if (version.level === 'failure') return [version];
  const [identity, branches, signs] = await Promise.all([
    diagnoseIdentity(root),
    diagnoseBranches(root),
    signsCommits({ root }),
  ]);
  const signing = signs && identity.level === 'ok' ? [await diagnoseSigning({ root })] : [];
  return [version, identity, ...branches, ...signing];
}

/** The text of a file in the checkout, or undefined if `path` names no file: it may be prose. */
export async function readCheckoutFile(root: string, path: string): Promise<string | undefined> {
  const real = await resolveInside(root, path);
  if (real === undefined) {
    if (/^\S+$/.test(path) && path.includes('../') && !isInside(root, path)) {
      throw badInput(`${path} leads out of the repository's files. Name a file inside the repository.`);
    }
    return undefined;
  }
  const file = await stat(real);
  if (!file.isFile()) return undefined;
  if (file.size > MAX_FILE_MB * 2 ** 20)
    throw badInput(`${path} is larger than ${MAX_FILE_MB} MB. Name a shorter file.`);
  return new TextDecoder().decode(await readFile(real));
}
