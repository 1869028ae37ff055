// The real command line and worker, built around a tiny host and tiny workflows, in a package of their own.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';
import { identify } from '../../src/os/processes';
import { openRepository } from '../../src/store/repository';
import { waitFor } from '../../src/os/wait';
import { temporalProgram } from '../support/temporal';

const project = resolve(__dirname, '../..');
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'execgraph-services-')));
const homes = new Set<string>();
export const cliFile = join(scratch, 'package/dist/cli.js');
export let program: string;

beforeAll(async () => {
  program = await temporalProgram();
  mkdirSync(dirname(cliFile), { recursive: true });
  copyFileSync(join(project, 'package.json'), join(scratch, 'package/package.json'));
  symlinkSync(join(project, 'node_modules'), join(scratch, 'package/node_modules'));
  const host = { path: join(__dirname, 'fixture/host.ts') };
  await build({
    entryPoints: {
      cli: join(project, 'src/cli/main.ts'),
      watchdog: join(project, 'src/worker/watchdog.ts'),
      'payload-converter': join(project, 'workflows/payload-converter.ts'),
    },
    outdir: dirname(cliFile),
    bundle: true,
    packages: 'external',
    platform: 'node',
    plugins: [{ name: 'host', setup: (bundler) => bundler.onResolve({ filter: /\/activities$/ }, () => host) }],
  });
  const workflowsPath = join(__dirname, 'fixture/workflows.js');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') });
  writeFileSync(join(dirname(cliFile), 'workflows.js'), code);
});

afterAll(async () => {
  await Promise.all([...homes].map((home) => cli({ home }, 'down', '--all')));
  rmSync(scratch, { recursive: true });
});

export const folder = () => mkdtempSync(join(scratch, 'f'));
export const git = (cwd, ...args) => execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

export interface Shell {
  home: string;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/** A shell in a new repository. */
export async function inRepository(home = join(folder(), 'home'), env = {}) {
  const cwd = folder();
  git(cwd, 'init');
  process.env.EXECGRAPH_HOME = home;
  return { home, cwd, env, repo: await openRepository(cwd) };
}

export function start({ home, cwd = scratch, env }: Shell, ...args: string[]) {
  homes.add(home);
  const child = spawn(process.execPath, [cliFile, ...args], {
    cwd,
    env: { PATH: `${dirname(program)}:${process.env.PATH}`, HOME: scratch, EXECGRAPH_HOME: home, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (data) => (output[name] += data));
  return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
}

export const cli = (shell: Shell, ...args: string[]) => start(shell, ...args).ended;

export async function json(shell: Shell, ...args: string[]) {
  const result = await cli(shell, ...args, '--json');
  expect(result).toMatchObject({ code: 0 });
  return JSON.parse(result.stdout);
}

export async function withClient<T>({ address, namespace }, use: (client: Client) => Promise<T>) {
  const connection = await Connection.connect({ address, connectTimeout: '60s' });
  return use(new Client({ connection, namespace })).finally(() => connection.close());
}

export const execute = (server, taskQueue, workflow, ...args) =>
  withClient(server, (client) => client.workflow.execute(workflow, { taskQueue, workflowId: randomUUID(), args }));

export const alive = (pid: number) => identify(pid) !== undefined;
export const gone = (pid: number) => waitFor(() => !alive(pid));

export async function kill(pid: number) {
  process.kill(pid, 'SIGKILL');
  await gone(pid);
}

/** A shell whose `temporal` first runs this script, once, in the database's folder. */
export function withFirstStart(script: string): Shell {
  const bin = folder();
  const text = `#!/bin/sh\nif [ $1 = server ] && mkdir '${bin}/started' 2>/dev/null; then\n${script}\nfi\nexec '${program}' "$@"\n`;
  writeFileSync(join(bin, 'temporal'), text, { mode: 0o755 });
  return { home: join(folder(), 'home'), env: { PATH: `${bin}:${process.env.PATH}` } };
}
