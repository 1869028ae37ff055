import { Mutex } from '../os/mutex';

/** What keeps one worker's steps apart in one pool. */
export class PoolLocks {
  /** For taking and releasing leases. */
  readonly leasing = new Mutex();
  /** For the cache of submodules. */
  readonly downloading = new Mutex();
  private readonly holders = new Map<string, Mutex>();
  private readonly workspaces = new Map<string, Mutex>();

  /** For a step that uses the holder's workspace. It may be held for as long as a job runs. */
  using(holder: string): Mutex {
    return mutexIn(this.holders, holder);
  }

  /** For git commands that read or replace the workspace's files. */
  files({ parentDir }: { parentDir: string }): Mutex {
    return mutexIn(this.workspaces, parentDir);
  }
}

function mutexIn(mutexes: Map<string, Mutex>, name: string): Mutex {
  const mutex = mutexes.get(name) ?? new Mutex();
  mutexes.set(name, mutex);
  return mutex;
}
