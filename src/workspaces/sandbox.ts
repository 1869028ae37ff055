// Where a job in a workspace runs: its variables, and its sandbox if it has one.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { AgentSite } from '../agents/sandbox';
import type { RunRefs } from '../git/git';
import { withoutSecrets } from '../policy/sandbox/variables';
import { checkoutFolders, environmentIn } from './environment';
import { readRecord } from './workspace';

type Env = Record<string, string>;

/** What holds for all the sandboxes of a run. */
export type RunSandbox = Pick<AgentSite, 'sandbox' | 'closed' | 'configured'>;

export interface JobSource {
  shell: Env;
  checkout: Pick<RunRefs, 'root' | 'gitDir'>;
  /** The graph's `workspace.env`. */
  configured?: Env;
  confined?: RunSandbox;
}

export interface JobPlace {
  env: Env;
  site?: AgentSite;
}

const MAX_ALTERNATES_DEPTH = 5;

/** With those that it borrows from in turn, as after `git clone --reference`. */
function objectFolders(folder: string, depth = 0): string[] {
  const file = join(folder, 'info/alternates');
  const lines = depth < MAX_ALTERNATES_DEPTH && existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  const others = lines.filter((line) => line !== '' && !line.startsWith('#'));
  return [folder, ...others.flatMap((line) => objectFolders(resolve(folder, line), depth + 1))];
}

export function placeIn(path: string, { confined, ...source }: JobSource, defaults?: Env): JobPlace {
  if (!confined) return { env: environmentIn(path, source, defaults) };
  const { shell, checkout } = source;
  const parentDir = dirname(path);
  const parts = readRecord({ path, parentDir }, 'ready')?.parts ?? [];
  // Secrets go first, so that `workspace.env` can't bring one in under another name.
  const { env } = withoutSecrets(shell, confined.sandbox.env);
  return {
    env: environmentIn(path, { ...source, shell: env }, defaults),
    site: {
      ...{ ...confined, shell, workspace: path, checkout: checkout.root },
      store: join(parentDir, 'sandbox'),
      hidden: [...checkoutFolders(checkout, shell), checkout.gitDir],
      borrowed: parts.flatMap(({ gitDir }) => [...objectFolders(join(gitDir, 'objects')), join(gitDir, 'lfs/objects')]),
    },
  };
}
