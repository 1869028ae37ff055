// What the run shows in Temporal: its status query, its current details, its search attributes, and its waits for a person.
import { defineSearchAttributeKey } from '@temporalio/common';
import {
  CancellationScope,
  condition,
  patched,
  setCurrentDetails,
  setHandler,
  sleep,
  upsertSearchAttributes,
} from '@temporalio/workflow';
import { CONTINUED_DETAILS, runDetails, waitLabel } from '../src/policy/run/details';
import type { RunState } from '../src/policy/run/state';
import { runStateOf, statusOf } from '../src/policy/run/status-of';
import { isObject } from '../src/text/json';
import { ignoreCancellation } from './failures';
import type { Inbox } from './inbox';
import { receivedQuery, statusQuery } from './messages';
import type { StateOwner } from './state-owner';

const PROJECT = defineSearchAttributeKey('ExecgraphProject', 'KEYWORD');
const STATE = defineSearchAttributeKey('ExecgraphState', 'KEYWORD');
const WAITING = defineSearchAttributeKey('ExecgraphWaiting', 'BOOL');

/** A timer needs a length, and this one is cancelled long before. */
const ENDLESS = '3650 days';

/** Anyone can send the `mirror` signal. A state that can't be shown would fail every workflow task from then on. */
export function canBeShown(state: RunState): boolean {
  try {
    return runDetails(state) !== '' && state.nodes.every(({ work }) => !work || isObject(work.account));
  } catch {
    return false;
  }
}

export class RunVisibility {
  private shown?: RunState;
  private indexed = '';
  private wait?: { label: string; scope: CancellationScope };
  private isContinued = false;

  /** Search attributes are set only where the server has them: an unknown one would stall the run. */
  constructor(
    private readonly owner: StateOwner,
    private readonly inbox: Inbox,
    private readonly searchable: boolean,
  ) {}

  start(): void {
    setHandler(statusQuery, () => statusOf(this.owner.state));
    const root = CancellationScope.current();
    setHandler(receivedQuery, () => ({ signals: this.inbox.contents.count, cancel: root.consideredCancelled }));
    const refreshOnChange = async (): Promise<void> => {
      for (;;) {
        this.refresh();
        await condition(() => this.owner.state !== this.shown);
      }
    };
    refreshOnChange().catch(ignoreCancellation);
  }

  refresh(): void {
    const state = (this.shown = this.owner.state);
    setCurrentDetails(this.isContinued ? CONTINUED_DETAILS : runDetails(state));
    if (this.searchable) this.index(state);
    this.showWait(waitLabel(state));
  }

  /** The page of an execution stays as it was left, while the run goes on in the next one. */
  showContinued(): void {
    this.isContinued = true;
    setCurrentDetails(CONTINUED_DETAILS);
  }

  private index(state: RunState): void {
    const [{ project }, now, hasGates] = [state.outline, runStateOf(state), state.gates.length > 0];
    // Histories have an upsert for each change of these three, also where the attributes stay the same.
    const facts = JSON.stringify([project, now, hasGates]);
    if (facts === this.indexed) return;
    this.indexed = facts;
    upsertSearchAttributes([
      { key: PROJECT, value: project },
      { key: STATE, value: now },
      { key: WAITING, value: hasGates || now === 'paused' },
    ]);
  }

  /** A run's address opens its timeline, which has no details, but does put a pending timer and its label on top. */
  private showWait(label: string | undefined): void {
    if (label === this.wait?.label) return;
    this.wait?.scope.cancel();
    this.wait = undefined;
    if (label === undefined || !patched('show-waits')) return;
    this.wait = { label, scope: new CancellationScope() };
    this.wait.scope.run(() => sleep(ENDLESS, { summary: label })).catch(ignoreCancellation);
  }
}
