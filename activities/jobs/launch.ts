// Starts a job's supervisor.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { homeDir, packageFile } from '../../src/services/paths';
import { TAG_PREFIX, tagsIn } from './environment';
import type { JobSpec, Order } from './model';

export type SupervisorExit = { kind: 'killed' } | { kind: 'exited'; complaint: string };

/** Resolves when the supervisor is gone, but does not keep this process alive for that. */
export function launch(spec: JobSpec): Promise<SupervisorExit> {
  const tag = TAG_PREFIX + crypto.randomUUID().replaceAll('-', '');
  const order: Order = {
    spec: { ...spec, dir: resolve(spec.dir), cwd: resolve(spec.cwd) },
    tag,
    slotsDir: join(homeDir(), 'slots'),
  };
  // None of the user's variables but those that Node may need to load: NODE_OPTIONS and the like are for the job.
  const { LD_LIBRARY_PATH, EXECGRAPH_PROCESS_TABLE } = process.env;
  return new Promise((settle) => {
    const child = spawn(process.execPath, [packageFile('dist/supervisor.js')], {
      cwd: '/',
      env: { ...tagsIn(process.env), [tag]: '1', LD_LIBRARY_PATH, EXECGRAPH_PROCESS_TABLE },
      stdio: ['pipe', 'ignore', 'pipe'],
      detached: true,
    });
    let complaint = '';
    child.on('error', (error) => settle({ kind: 'exited', complaint: error.message }));
    child.on('close', (_code, signal) => settle(signal ? { kind: 'killed' } : { kind: 'exited', complaint }));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint += text));
    // A supervisor that dies before it has read its order is reported by `close`.
    child.stdin.on('error', () => undefined).end(JSON.stringify(order));
    (child.stderr as Socket).unref();
    child.unref();
  });
}
