// Reads what git's own settings ask of a commit's message, for a new graph's proposals.
import { access, constants, readFile, realpath, stat } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { git, records } from '../git/git';
import type { GitSettings } from '../import/toolchains';

/** Git runs a hook only if it is an executable file. */
async function readHook(path: string): Promise<{ real: string; text: string } | undefined> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile() ? { real: await realpath(path), text: await readFile(path, 'utf8') } : undefined;
  } catch {
    return undefined;
  }
}

export async function readGitSettings(root: string): Promise<GitSettings> {
  const [signOff, hooksPaths, gitDir] = await Promise.all([
    git(root, ['config', '--type=bool', 'format.signOff'], { okCodes: [1, 128] }),
    git(root, ['config', '--type=path', '-z', '--get-all', 'core.hooksPath']),
    git(root, ['rev-parse', '--git-common-dir']),
  ]);
  // The last value is the one with which execgraph turns hooks off.
  const hooksPath = records(hooksPaths).at(-2);
  const path = resolve(root, hooksPath ?? `${gitDir}/hooks`, 'commit-msg');
  const found = await readHook(path);
  return {
    signOff: signOff === 'true',
    hook: found && { text: found.text, fromRoot: relative(root, found.real), path: hooksPath && path },
  };
}
