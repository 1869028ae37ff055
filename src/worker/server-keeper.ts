// A worker's care of the embedded server.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors';
import { type ProcessId, stopProcess } from '../os/processes';
import { KnownRuns } from '../store/known-runs';
import type { Repository } from '../store/repository';
import { noteStall } from '../store/stalls';
import { ensureServer } from '../temporal/server/embedded';
import { lastServer, runningServer } from '../temporal/server/record';
import { BackOff } from './back-off';
import { reasonToStop } from './record';

const POLL_MS = 250;

export class ServerKeeper {
  private known: ProcessId | undefined;

  constructor(private readonly repo: Repository) {}

  /** Starts the server again whenever it is down while a run is open or a pull request is followed. */
  async keepUp(signal: AbortSignal): Promise<never> {
    const [runs, backOff] = [new KnownRuns(this.repo), new BackOff()];
    let problem: string | undefined;
    for (;;) {
      await this.stopIfForgotten();
      await sleep(POLL_MS, undefined, { signal });
      const isUp = runningServer()?.state === 'ready';
      if ((isUp && problem === undefined) || reasonToStop(this.repo) || !runs.needServices()) continue;
      if (!isUp && !backOff.isDue()) continue;
      await this.stopIfForgotten();
      problem = await ensureServer().then(() => undefined, messageOf);
      if (!isUp) backOff.tried();
      await Promise.allSettled(runs.open().map(({ run }) => noteStall(run, 'service', problem)));
    }
  }

  /** Once its record has been deleted, no command could stop the server any more. */
  async stopIfForgotten(): Promise<void> {
    const recorded = lastServer()?.process;
    if (this.known && this.known.pid !== recorded?.pid) await stopProcess(this.known);
    this.known = recorded;
  }
}
