// The sandbox of one row, with its own server and worker. A command that fails here ends the benchmark.
import { CACHE, CLI, Sandbox } from '../harness/sandbox.mjs';
import { interrupted } from '../harness/wait.mjs';

class BenchSandbox extends Sandbox {
  #closing = new AbortController();

  /** Runs a program that must succeed, and returns what it printed. */
  async output(program, args, options) {
    const signal = AbortSignal.any([interrupted, this.#closing.signal]);
    const { code, stdout, stderr } = await this.exec(program, args, { signal, ...options });
    if (code !== 0) throw Object.assign(new Error(`${program} ${args.join(' ')} failed\n${stderr}`), { code });
    return stdout.trimEnd();
  }

  cli(...args) {
    return this.output(process.execPath, [CLI, ...args]);
  }

  async up() {
    const { server, workers } = JSON.parse(await this.cli('up', '--json'));
    return { server, worker: workers[0] };
  }

  async close() {
    // End the commands first: a `run` that is still watching would start the services again.
    this.#closing.abort();
    await this.output(process.execPath, [CLI, 'down'], { signal: undefined });
    this.remove();
  }
}

export async function withSandbox(use) {
  const sandbox = new BenchSandbox('bench', { PATH: process.env.PATH, XDG_CACHE_HOME: CACHE });
  try {
    sandbox.commit({ 'README.md': 'README.md\n' });
    return await use(sandbox);
  } finally {
    await sandbox.close();
  }
}
