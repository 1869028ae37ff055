// Hands a job to a supervisor. Node takes longer to start than a quick check takes to run, so a supervisor whose job
// has ended waits for the next one.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { homeDir, packageFile } from '../os/paths';
import { TAG_PREFIX, tagsIn } from './environment';
import type { JobSpec, SupervisorInput } from './model';

/** How a supervisor left its job. */
export type SupervisorExit = { kind: 'killed' } | { kind: 'exited'; complaint: string };

interface Supervisor {
  tag: string;
  env: NodeJS.ProcessEnv;
  stdin: Socket;
  /** Called when it is free again, or gone. */
  leave?: (how: SupervisorExit) => void;
}

const MAX_SPARES = 6;
const SPARE_MS = 3000;

const spares = new Set<Supervisor>();
let busy = 0;
let dismissal: NodeJS.Timeout | undefined;

/** None of the user's variables but those that Node may need to load: NODE_OPTIONS and the like are for the job. */
function environment(): NodeJS.ProcessEnv {
  const { LD_LIBRARY_PATH, EXECGRAPH_PROCESS_TABLE } = process.env;
  return { ...tagsIn(process.env), LD_LIBRARY_PATH, EXECGRAPH_PROCESS_TABLE };
}

function startSupervisor(): Supervisor {
  const env = environment();
  const tag = TAG_PREFIX + crypto.randomUUID().replaceAll('-', '');
  const child = spawn(process.execPath, [packageFile('dist/supervisor.js')], {
    cwd: '/',
    env: { ...env, [tag]: '1' },
    detached: true,
  });
  // A supervisor that dies before it has read its order is reported by `close`.
  const supervisor: Supervisor = { tag, env, stdin: child.stdin.on('error', () => undefined) as Socket };
  const gone = (how: SupervisorExit): void => {
    spares.delete(supervisor);
    supervisor.leave?.(how);
  };
  let complaint = '';
  child.on('error', (error) => gone({ kind: 'exited', complaint: error.message }));
  child.on('close', (_code, signal) => gone(signal ? { kind: 'killed' } : { kind: 'exited', complaint }));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint += text));
  child.stdout.on('data', () => {
    if (spares.size < MAX_SPARES) spares.add(supervisor);
    else supervisor.stdin.end();
    supervisor.leave?.({ kind: 'exited', complaint });
  });
  for (const handle of [child, supervisor.stdin, child.stdout as Socket, child.stderr as Socket]) handle.unref();
  return supervisor;
}

/** Starts a spare if there are fewer than running jobs: more jobs may follow them than they have supervisors. */
export function topUpSpares(): void {
  if (spares.size >= Math.min(busy, MAX_SPARES)) return;
  try {
    spares.add(startSupervisor());
  } catch {
    // If no process can be started, the job that needs one says why.
  }
}

function dismissSpares(): void {
  for (const spare of spares) spare.stdin.end();
  spares.clear();
}

/** Resolves when the supervisor has left the job, but does not keep this process alive for that. */
export async function launch(spec: JobSpec): Promise<SupervisorExit> {
  const wanted = environment();
  // The latest to be free has its code warm.
  const supervisor = [...spares].findLast(({ env }) => isDeepStrictEqual(env, wanted)) ?? startSupervisor();
  spares.delete(supervisor);
  const order: SupervisorInput = {
    spec: { ...spec, dir: resolve(spec.dir), cwd: resolve(spec.cwd) },
    tag: supervisor.tag,
    slotsDir: join(homeDir(), 'slots'),
  };
  supervisor.stdin.write(`${JSON.stringify(order)}\n`);
  busy++;
  clearTimeout(dismissal);
  const exit = await new Promise<SupervisorExit>((leave) => (supervisor.leave = leave));
  if (--busy === 0) dismissal = setTimeout(dismissSpares, SPARE_MS).unref();
  return exit;
}
