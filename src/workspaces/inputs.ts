import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import { records } from '../git/git';
import type { Setup } from '../graph/model';
import { ifPresent } from '../os/files';
import { partGit } from './private-index';
import { fromRaw, type Part, type Pool, type Workspace } from './workspace';

/** The fingerprint of a step that has inputs, none of which is there. */
export const ABSENT = 'absent';

const isFile = async (path: string): Promise<boolean> => (await ifPresent(stat(path)))?.isFile() ?? false;

/** A file stands for itself, tracked or not. A folder or a glob stands for the tracked files that it matches. */
async function expand(pool: Pool, workspace: Workspace, parts: Part[], input: string): Promise<string[]> {
  const pattern = posix.normalize(input).replace(/\/$/, '');
  if (await isFile(join(workspace.path, pattern))) return [pattern];
  const matches = picomatch([pattern, posix.join(pattern, '**')], { dot: true });
  const listings = parts.map(async (part) => {
    const raw = await partGit(pool, workspace, part)(['ls-files', '-z']);
    return records(fromRaw(raw)).map((path) => part.prefix + path);
  });
  return (await Promise.all(listings)).flat().filter((path) => path.startsWith(`${pattern}/`) || matches(path));
}

/** Changes when the step's command or the content of its inputs does. */
export async function fingerprint(pool: Pool, workspace: Workspace, parts: Part[], step: Setup): Promise<string> {
  const paths = await Promise.all(step.inputs.map((input) => expand(pool, workspace, parts, input)));
  const hash = createHash('sha256').update(step.run);
  let present = step.inputs.length === 0;
  for (const path of new Set(paths.flat())) {
    const file = join(workspace.path, path);
    if (!(await isFile(file))) continue;
    const content = await readFile(file);
    hash.update(`\0${path}\0${content.length}\0`).update(content);
    present = true;
  }
  return present ? hash.digest('hex') : ABSENT;
}
