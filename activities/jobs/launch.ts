// Starts a job's supervisor. Node takes as long to start as a quick check takes to run, so spares wait for the next jobs.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { homeDir, packageFile } from '../../src/services/paths';
import { TAG_PREFIX, tagsIn } from './environment';
import type { JobSpec, Order } from './model';

export type SupervisorExit = { kind: 'killed' } | { kind: 'exited'; complaint: string };

interface Supervisor {
  tag: string;
  stdin: Socket;
  exit: Promise<SupervisorExit>;
}

const MAX_SPARES = 6;
const SPARE_MS = 1000;

const spares = new Set<Supervisor>();
let busy = 0;
let dismissal: NodeJS.Timeout | undefined;

function startSupervisor(): Supervisor {
  const tag = TAG_PREFIX + crypto.randomUUID().replaceAll('-', '');
  // None of the user's variables but those that Node may need to load: NODE_OPTIONS and the like are for the job.
  const { LD_LIBRARY_PATH, EXECGRAPH_PROCESS_TABLE } = process.env;
  const child = spawn(process.execPath, [packageFile('dist/supervisor.js')], {
    cwd: '/',
    env: { ...tagsIn(process.env), [tag]: '1', LD_LIBRARY_PATH, EXECGRAPH_PROCESS_TABLE },
    stdio: ['pipe', 'ignore', 'pipe'],
    detached: true,
  });
  const exit = new Promise<SupervisorExit>((settle) => {
    let complaint = '';
    child.on('error', (error) => settle({ kind: 'exited', complaint: error.message }));
    child.on('close', (_code, signal) => settle(signal ? { kind: 'killed' } : { kind: 'exited', complaint }));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint += text));
  });
  // A supervisor that dies before it has read its order is reported by `close`.
  const stdin = child.stdin.on('error', () => undefined) as Socket;
  for (const handle of [child, stdin, child.stderr as Socket]) handle.unref();
  return { tag, stdin, exit };
}

/** Starts a spare if one is lacking. Each running job gets two: one for its check, and one for the next agent. */
export function topUpSpares(): void {
  if (spares.size >= Math.min(2 * busy, MAX_SPARES)) return;
  try {
    const spare = startSupervisor();
    spares.add(spare);
    void spare.exit.then(() => spares.delete(spare));
  } catch {
    // If no process can be started, the job that needs one says why.
  }
}

function dismissSpares(): void {
  for (const spare of spares) spare.stdin.end();
  spares.clear();
}

/** Resolves when the supervisor is gone, but does not keep this process alive for that. */
export async function launch(spec: JobSpec): Promise<SupervisorExit> {
  const [supervisor = startSupervisor()] = spares;
  spares.delete(supervisor);
  const order: Order = {
    spec: { ...spec, dir: resolve(spec.dir), cwd: resolve(spec.cwd) },
    tag: supervisor.tag,
    slotsDir: join(homeDir(), 'slots'),
  };
  supervisor.stdin.end(JSON.stringify(order));
  busy++;
  clearTimeout(dismissal);
  const exit = await supervisor.exit;
  if (--busy === 0) dismissal = setTimeout(dismissSpares, SPARE_MS).unref();
  return exit;
}
