// Temporary git repositories. They are removed after the test file that made them.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Contents by path. Null deletes. */
export type Files = Record<string, string | Buffer | null>;

/** Variables that keep this machine's git settings out of a test. */
export const ISOLATED_GIT = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

const folders: string[] = [];
const closers: (() => Promise<unknown>)[] = [];
afterAll(async () => {
  for (const close of closers) await close();
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
});

/** For stopping what still uses the folders. */
export const beforeRemoval = (close: () => Promise<unknown>) => void closers.push(close);

export function tempDir(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'execgraph-test-')));
  folders.push(folder);
  return folder;
}

export class Repo {
  constructor(readonly root: string) {}

  get gitDir(): string {
    return this.git('rev-parse', '--path-format=absolute', '--git-common-dir');
  }

  git(...args: string[]): string {
    const env = { ...process.env, ...ISOLATED_GIT, GIT_OPTIONAL_LOCKS: '0' };
    return execFileSync('git', args, { cwd: this.root, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  }

  read(path: string): string {
    return readFileSync(join(this.root, path), 'utf8');
  }

  write(files: Files): this {
    for (const [path, content] of Object.entries(files)) {
      const file = join(this.root, path);
      if (content === null) {
        rmSync(file, { recursive: true });
      } else {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, content);
      }
    }
    return this;
  }

  /** Writes the files, commits everything, and returns the commit. */
  commit(files: Files = {}, message = 'Change files'): string {
    this.write(files).git('add', '--all');
    this.git('commit', '--quiet', '--allow-empty', '--message', message);
    return this.git('rev-parse', 'HEAD');
  }

  /** The paths in a commit or tree. */
  files(revision = 'HEAD'): string[] {
    return this.git('ls-tree', '-r', '-z', '--name-only', revision).split('\0').filter(Boolean);
  }

  clone(...flags: string[]): Repo {
    const root = join(tempDir(), 'clone');
    this.git('clone', '--quiet', ...flags, `file://${this.root}`, root);
    return withIdentity(new Repo(root));
  }

  /** All that a run must leave as it was: files, index, HEAD, stash, config and the user's refs. */
  state() {
    return {
      status: this.git('status', '--porcelain', '--ignored', '--branch'),
      diff: this.git('diff-files', '--patch'),
      index: readFileSync(this.git('rev-parse', '--path-format=absolute', '--git-path', 'index'), 'base64'),
      stash: this.git('stash', 'list'),
      config: this.git('config', '--local', '--list'),
      refs: this.git('show-ref', '--head')
        .split('\n')
        .filter((line) => !line.includes('/execgraph/')),
    };
  }
}

function withIdentity(repo: Repo): Repo {
  repo.git('config', 'user.name', 'Test');
  repo.git('config', 'user.email', 'test@example.com');
  return repo;
}

/** A repository on `main` with no commits. Its path has a space in it. */
export function emptyRepo(...flags: string[]): Repo {
  const repo = new Repo(join(tempDir(), 'my repo'));
  mkdirSync(repo.root);
  repo.git('init', '--quiet', '--initial-branch=main', ...flags);
  return withIdentity(repo);
}

/** A repository with one commit. */
export function makeRepo(files: Files = { 'README.md': 'A project.\n' }): Repo {
  const repo = emptyRepo();
  repo.commit(files, 'Start');
  return repo;
}
