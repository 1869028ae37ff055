// Hands a job to a supervisor process.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { packageFile, stateDir } from '../os/paths';
import { TAG_PREFIX, tagsIn } from './environment';
import type { JobSpec, SupervisorInput } from './model';

/** How a supervisor left its job. */
export type SupervisorExit = { kind: 'killed' } | { kind: 'exited'; stderr: string };

interface Supervisor {
  child: ChildProcessWithoutNullStreams;
  tag: string;
  onJobLeft?: (how: SupervisorExit) => void;
}

const IDLE_MS = 3000;

/** Node takes longer to start than a quick check takes to run, so a supervisor briefly waits for another job. */
export class Supervisors {
  private readonly idle = new Set<Supervisor>();
  /** Fires when no job has started or ended for a while. A supervisor exits when its input is closed. */
  private readonly idleTimer = setTimeout(() => {
    for (const { child } of this.idle) child.stdin.end();
    this.idle.clear();
  }, IDLE_MS).unref();

  /** Resolves when the supervisor has left the job, but does not keep this process alive for that. */
  async launch(spec: JobSpec): Promise<SupervisorExit> {
    const supervisor = [...this.idle].pop() ?? this.start();
    this.idle.delete(supervisor);
    this.idleTimer.refresh();
    const input: SupervisorInput = {
      spec: { ...spec, dir: resolve(spec.dir), cwd: resolve(spec.cwd) },
      tag: supervisor.tag,
      slotsDir: join(stateDir(), 'slots'),
    };
    supervisor.child.stdin.write(`${JSON.stringify(input)}\n`);
    return new Promise((resolve) => (supervisor.onJobLeft = resolve));
  }

  private start(): Supervisor {
    const tag = TAG_PREFIX + crypto.randomUUID().replaceAll('-', '');
    // Only the variables that Node may need to load. NODE_OPTIONS and the like are for the job.
    const { LD_LIBRARY_PATH, EXECGRAPH_PROCESS_TABLE } = process.env;
    const env = { ...tagsIn(process.env), LD_LIBRARY_PATH, EXECGRAPH_PROCESS_TABLE, [tag]: '1' };
    const child = spawn(process.execPath, [packageFile('dist/supervisor.js')], { cwd: '/', env, detached: true });
    const supervisor: Supervisor = { child, tag };
    const end = (how: SupervisorExit): void => {
      this.idle.delete(supervisor);
      supervisor.onJobLeft?.(how);
    };
    let stderr = '';
    // A supervisor that dies before it has read its input is reported by `close`.
    child.stdin.on('error', () => undefined);
    child.on('error', (error) => end({ kind: 'exited', stderr: error.message }));
    child.on('close', (_code, signal) => end(signal ? { kind: 'killed' } : { kind: 'exited', stderr }));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
    // It prints a line when its job has ended.
    child.stdout.on('data', () => {
      this.idle.add(supervisor);
      this.idleTimer.refresh();
      supervisor.onJobLeft?.({ kind: 'exited', stderr });
    });
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket, child.stderr as Socket]) handle.unref();
    return supervisor;
  }
}
