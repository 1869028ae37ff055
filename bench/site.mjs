// A temporary repository with its own home, server and worker, driven through the built CLI.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const fileAt = (path) => fileURLToPath(new URL(path, import.meta.url));

export class Site {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'execgraph-bench-')));
  root = join(this.dir, 'repo');
  /** Made from nothing, so that none of the user's settings count. The cache holds the server's program. */
  env = {
    PATH: process.env.PATH,
    HOME: this.dir,
    XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'),
    GIT_CONFIG_NOSYSTEM: '1',
  };

  commands = new AbortController();

  async exec(program, args, cwd = this.root) {
    const options = { cwd, env: this.env, maxBuffer: Infinity, signal: this.commands.signal };
    const { stdout } = await promisify(execFile)(program, args, options);
    return stdout.trimEnd();
  }

  git(...args) {
    return this.exec('git', args);
  }

  cli(...args) {
    return this.exec(process.execPath, [fileAt('../dist/cli.js'), ...args]);
  }

  async up() {
    const { server, workers } = JSON.parse(await this.cli('up', '--json'));
    return { server, worker: workers[0] };
  }

  async commit(paths) {
    for (const path of paths) {
      mkdirSync(dirname(join(this.root, path)), { recursive: true });
      writeFileSync(join(this.root, path), `${path}\n`);
    }
    await this.git('add', '--all');
    await this.git('-c', 'gc.auto=0', 'commit', '--quiet', '--message', 'Add files');
  }

  /** A `run` that is still watching would start the services again, so it is ended first. */
  async close() {
    this.commands.abort();
    this.commands = new AbortController();
    await this.cli('down');
    rmSync(this.dir, { recursive: true, maxRetries: 3 });
  }
}

const sites = new Set();

// The row that was waiting for a command then fails, and closes its site.
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () => sites.forEach((site) => site.commands.abort()));
}

export async function withSite(use) {
  const site = new Site();
  sites.add(site);
  try {
    mkdirSync(site.root);
    writeFileSync(join(site.dir, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.com\n');
    await site.git('init', '--quiet', '--initial-branch=main');
    await site.commit(['README.md']);
    return await use(site);
  } finally {
    sites.delete(site);
    await site.close();
  }
}
