// The workflow that holds the run's state changes it through the reducer alone, and keeps others posted.
import { condition, proxyLocalActivities, sleep } from '@temporalio/workflow';
import type { Activities, Snapshot } from '../activities';
import type { Account } from '../src/policy/account';
import { nextRelease } from '../src/policy/run/holds';
import { type Event, reduce } from '../src/policy/run/reducer';
import { isActive, isOver, type RunState } from '../src/policy/run/state';
import { runStateOf, statusOf } from '../src/policy/run/status-of';
import { uiLabel } from '../src/text/temporal-ui';
import { ignore } from './failures';
import { callsOn, isShared } from './hosts';

// A local activity's input is not kept in the history, and a status can be large.
const { saveSnapshot } = proxyLocalActivities<Activities>({
  startToCloseTimeout: '1 minute',
  retry: { maximumAttempts: 3 },
});

/** Up to this many nodes, a snapshot is cheap enough to take at every change. */
const SMALL_GRAPH = 50;
const SNAPSHOT_RETRY_MS = 10_000;

/** Whether a person may be waiting to hear of this change. */
const isNews = (told: RunState, state: RunState): boolean =>
  told.consumed !== state.consumed ||
  told.gates !== state.gates ||
  told.holds !== state.holds ||
  runStateOf(told) !== runStateOf(state);

/** No status shows how far the train has been built. */
const showsChange = (told: RunState, state: RunState): boolean =>
  Object.entries(state).some(
    ([key, value]) => key !== 'train' && key !== 'updatedAt' && value !== told[key as keyof RunState],
  );

export class Holder {
  private readonly written = new WeakSet<Account>();
  /** While a child holds the state, this one has only a copy to show. */
  holding = true;

  /** Telling of a state takes time, so one that `isAboutToChange` is passed over. */
  constructor(
    public state: RunState,
    private readonly isAboutToChange = (): boolean => false,
  ) {}

  apply(event: Event): void {
    this.state = reduce(this.state, event, Date.now());
  }

  snapshot(): Snapshot {
    const { outline, nodes, final } = this.state;
    // An active node's account is written when it lands, and an older one must not replace that.
    const resting = nodes.filter((node) => node.work && !isActive(node));
    const works = [...resting.map(({ id, work }) => [id, work] as const), ['run', final] as const];
    const accounts = works.flatMap(([id, work]): Snapshot['accounts'] =>
      work && !this.written.has(work.account) ? [[id, work.account]] : [],
    );
    return { run: outline.run, plan: outline.plan, status: statusOf(this.state), accounts };
  }

  /** Calls `tell` as the state changes: at once for news, else at most once in `intervalMs`. `known` needs no telling. */
  keepPosted(intervalMs: number, tell: (state: RunState) => Promise<unknown>, known?: RunState): void {
    const post = async (): Promise<void> => {
      for (let told = known; ;) {
        const last = told;
        if (last && intervalMs > 0)
          await condition(() => isNews(last, this.state), intervalMs, { summary: 'pause between status updates' });
        // The end is told only by `closeRun`, once it is true that nothing is left running.
        const isDue = (): boolean => this.holding && (!last || showsChange(last, this.state)) && !isOver(this.state);
        await condition(() => isDue() && !this.isAboutToChange());
        await tell((told = this.state));
      }
    };
    post().catch(ignore);
  }

  keepSnapshots(): void {
    const { length } = this.state.nodes;
    this.keepPosted(length <= SMALL_GRAPH ? 0 : 1000 + length, async () => {
      // A full disk must not end the run.
      while (!(await this.trySnapshot())) await sleep(SNAPSHOT_RETRY_MS, { summary: 'the status could not be saved' });
    });
  }

  private async trySnapshot(): Promise<boolean> {
    const snapshot = this.snapshot();
    const { outline } = this.state;
    try {
      // A shared status must reach the remote even if this host is lost, and nothing should wait for the push.
      await (isShared(outline)
        ? callsOn(outline)('saveSnapshot', 'share the status', snapshot)
        : saveSnapshot(snapshot));
    } catch {
      return false;
    }
    for (const [, account] of snapshot.accounts) this.written.add(account);
    return true;
  }

  /** Waits until `wake` is true, or until an agent that was held back is free again. */
  async until(wake: () => boolean): Promise<void> {
    const { holds } = this.state;
    const changed = (): boolean => wake() || this.state.holds !== holds;
    if (holds.length === 0) return condition(changed);
    const summary = uiLabel(holds.map(({ agent, reason }) => `wait for ${agent}: ${reason}`).join(', '));
    const woken = await condition(changed, Math.max(1, nextRelease(this.state) - Date.now()), { summary });
    if (!woken) this.apply({ kind: 'time_passed' });
  }
}
