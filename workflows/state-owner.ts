// The run's state in the workflow that owns it now. It changes only through the reducer, and changes are published.
import { condition, proxyLocalActivities, sleep, TemporalFailure } from '@temporalio/workflow';
import type { Activities, Snapshot } from '../activities';
import type { Account } from '../src/policy/account';
import { nextRelease } from '../src/policy/run/holds';
import { type Event, reduce } from '../src/policy/run/reducer';
import { isActive, isOver, type RunState } from '../src/policy/run/state';
import { runStateOf, statusOf } from '../src/policy/run/status-of';
import { uiLabel } from '../src/text/temporal-ui';
import { activitiesOn, isShared } from './activity-calls';
import { ignoreCancellation } from './failures';

// A local activity's input is not kept in the history, and a status can be large.
const { saveSnapshot } = proxyLocalActivities<Activities>({
  startToCloseTimeout: '1 minute',
  retry: { maximumAttempts: 3 },
});

/** Up to this many nodes, a snapshot is cheap enough to take at every change. */
const SMALL_GRAPH = 50;
const SNAPSHOT_RETRY_MS = 10_000;

/** Whether a person may be waiting for this change: a signal's effect, a gate, a wait or the run's state. */
const isUrgent = (published: RunState, state: RunState): boolean =>
  published.consumed !== state.consumed ||
  published.gates !== state.gates ||
  published.holds !== state.holds ||
  runStateOf(published) !== runStateOf(state);

/** The train is not part of the status, so a change to it alone is not worth publishing. */
const changesStatus = (published: RunState, state: RunState): boolean =>
  Object.entries(state).some(
    ([key, value]) => key !== 'train' && key !== 'updatedAt' && value !== published[key as keyof RunState],
  );

export class StateOwner {
  private readonly written = new WeakSet<Account>();
  /** False in the run's workflow while a phase owns the state. `state` is then a copy, for display only. */
  ownsState = true;

  /** Nothing is published while `isAboutToChange`, as when a node is about to start: another change follows at once. */
  constructor(
    public state: RunState,
    private readonly isAboutToChange = (): boolean => false,
  ) {}

  apply(event: Event): void {
    this.state = reduce(this.state, event, Date.now());
  }

  /** Takes a phase's copy of the state. It has no accounts, which that phase writes. */
  show(copy: RunState): void {
    this.state = copy;
    for (const { work } of copy.nodes) if (work) this.written.add(work.account);
  }

  snapshot(): Snapshot {
    const { outline, nodes, final } = this.state;
    // An active node's account is written when it lands, and an older one must not replace that.
    const inactive = nodes.filter((node) => node.work && !isActive(node));
    const works = [...inactive.map(({ id, work }) => [id, work] as const), ['run', final] as const];
    const accounts = works.flatMap(([id, work]): Snapshot['accounts'] =>
      work && !this.written.has(work.account) ? [[id, work.account]] : [],
    );
    return { run: outline.run, plan: outline.plan, status: statusOf(this.state), accounts };
  }

  /** Publishes urgent changes at once, and others at most once per `intervalMs`. The receiver already has `known`. */
  publishChanges(intervalMs: number, publish: (state: RunState) => Promise<unknown>, known?: RunState): void {
    const loop = async (): Promise<void> => {
      for (let published = known; ;) {
        const last = published;
        if (last && intervalMs > 0)
          await condition(() => isUrgent(last, this.state), intervalMs, { summary: 'pause between status updates' });
        // Only `closeRun` publishes the run's end, after it has stopped every job.
        const isDue = (): boolean =>
          this.ownsState && (!last || changesStatus(last, this.state)) && !isOver(this.state);
        await condition(() => isDue() && !this.isAboutToChange());
        await publish((published = this.state));
      }
    };
    loop().catch(ignoreCancellation);
  }

  saveSnapshots(): void {
    const { length } = this.state.nodes;
    this.publishChanges(length <= SMALL_GRAPH ? 0 : 1000 + length, async () => {
      // A full disk must not end the run.
      while (!(await this.trySnapshot())) await sleep(SNAPSHOT_RETRY_MS, { summary: 'the status could not be saved' });
    });
  }

  private async trySnapshot(): Promise<boolean> {
    const snapshot = this.snapshot();
    const { outline } = this.state;
    try {
      // In a shared run it is a normal activity: another host can retry it, and the push delays no workflow task.
      if (isShared(outline)) await activitiesOn(outline)('saveSnapshot', 'share the status', snapshot);
      else this.noteServed(await saveSnapshot(snapshot));
    } catch (error) {
      if (!(error instanceof TemporalFailure)) throw error;
      return false;
    }
    for (const [, account] of snapshot.accounts) this.written.add(account);
    return true;
  }

  /** Older histories have no result here, so nothing changes when they are replayed. */
  private noteServed(served: { port?: number } | undefined): void {
    if (served && this.ownsState && served.port !== this.state.servedPort)
      this.apply({ kind: 'served', port: served.port });
  }

  /** Returns when `wake` is true, or when a hold on an agent changes or expires. */
  async waitUntil(wake: () => boolean): Promise<void> {
    const { holds } = this.state;
    const changed = (): boolean => wake() || this.state.holds !== holds;
    if (holds.length === 0) return condition(changed);
    const summary = uiLabel(holds.map(({ agent, reason }) => `wait for ${agent}: ${reason}`).join(', '));
    const woken = await condition(changed, Math.max(1, nextRelease(this.state) - Date.now()), { summary });
    if (!woken) this.apply({ kind: 'time_passed' });
  }
}
