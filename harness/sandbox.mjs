// A temporary home and git repository, in which the benchmark and the chaos test run the built CLI.
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

export const CLI = join(import.meta.dirname, '../dist/cli.js');
/** The real git, whatever a sandbox puts on its PATH. */
export const GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
/** The user's own cache, where execgraph keeps the Temporal program once it has downloaded it. */
export const CACHE = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');

export class Sandbox {
  /** `env` is not merged with this process's environment, so no credentials or settings of the user's reach a run. */
  constructor(name, env) {
    this.dir = realpathSync(mkdtempSync(join(tmpdir(), `execgraph-${name}-`)));
    this.repo = join(this.dir, 'my project');
    this.stateDir = join(this.dir, 'state');
    this.env = { HOME: this.dir, EXECGRAPH_HOME: this.stateDir, GIT_CONFIG_NOSYSTEM: '1', ...env };
    mkdirSync(this.repo);
    this.git('init', '--initial-branch=main');
    this.git('config', 'user.name', name);
    this.git('config', 'user.email', `${name}@example.com`);
  }

  /** Writes `{ path: text }` under `folder`, which is absolute or relative to the sandbox. */
  write(files, folder = '.') {
    for (const [path, text] of Object.entries(files)) {
      const file = resolve(this.dir, folder, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    }
  }

  commit(files) {
    this.write(files, this.repo);
    this.git('add', '--all');
    this.git('-c', 'gc.auto=0', 'commit', '--quiet', '--message=Add files');
  }

  git(...args) {
    return execFileSync(GIT, args, { cwd: this.repo, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  }

  /** Runs a program to its end, and does not throw if it fails. `code` is null if it was killed. */
  exec(program, args, options) {
    const all = { cwd: this.repo, env: this.env, maxBuffer: Infinity, ...options };
    return new Promise((done) => {
      execFile(program, args, all, (error, stdout, stderr) => done({ code: error ? error.code : 0, stdout, stderr }));
    });
  }

  remove() {
    rmSync(this.dir, { recursive: true, maxRetries: 3 });
  }
}
