// The runs of a repository and their states, for a background process that asks every second.
import { statSync } from 'node:fs';
import { hasEnded, type Status } from '../policy/status';
import { followedPulls } from './pulls';
import type { Repository } from './repository';
import { findRun, isElsewhere, localStatus, recordedRunIds, type Run, statusFile } from './runs';

export interface KnownRun {
  run: Run;
  state: Status['state'];
  /** When its status was last written. */
  changedAt: number;
}

export class KnownRuns {
  private readonly known = new Map<string, KnownRun>();

  constructor(private readonly repo: Repository) {}

  /** Of the runs that this repository's worker serves. One that can't be read holds up no other. */
  all(): KnownRun[] {
    return recordedRunIds(this.repo).flatMap((id) => {
      try {
        return this.read(id) ?? [];
      } catch {
        return [];
      }
    });
  }

  open(): KnownRun[] {
    return this.all().filter((one) => !hasEnded(one));
  }

  /** Whether a run is open or a pull request is followed, so that a service which dies must come back. */
  needServices(): boolean {
    return this.open().length > 0 || followedPulls(this.repo).length > 0;
  }

  /** A status can be large, so it is read again only when its file has changed. */
  private read(id: string): KnownRun | undefined {
    const run = findRun(this.repo, id);
    if (!run || isElsewhere(run)) return undefined;
    const changedAt = statSync(statusFile(run), { throwIfNoEntry: false })?.mtimeMs;
    // A host can work on a shared run without having written its status. Any other run has not been started yet.
    if (changedAt === undefined)
      return run.record.remote === undefined ? undefined : { run, state: 'running', changedAt: 0 };
    const known = this.known.get(id);
    const state = known?.changedAt === changedAt ? known.state : localStatus(run)?.state;
    if (state) this.known.set(id, { run, state, changedAt });
    return this.known.get(id);
  }
}
