// What the run shows in Temporal: its status query, its current details and its search attributes.
import { defineSearchAttributeKey } from '@temporalio/common';
import {
  CancellationScope,
  condition,
  setCurrentDetails,
  setHandler,
  upsertSearchAttributes,
} from '@temporalio/workflow';
import { runDetails } from '../src/policy/run/details';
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

/** Anyone can send the `mirror` signal. A state that can't be shown would fail every workflow task from then on. */
export function canBeShown(state: RunState): boolean {
  try {
    return runDetails(statusOf(state)) !== '' && state.nodes.every(({ work }) => !work || isObject(work.account));
  } catch {
    return false;
  }
}

export class RunVisibility {
  private shown?: RunState;
  private indexed = '';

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
    setCurrentDetails(runDetails(statusOf(state)));
    const attributes = [
      { key: PROJECT, value: state.outline.project },
      { key: STATE, value: runStateOf(state) },
      { key: WAITING, value: state.gates.length > 0 },
    ];
    if (!this.searchable || JSON.stringify(attributes) === this.indexed) return;
    this.indexed = JSON.stringify(attributes);
    upsertSearchAttributes(attributes);
  }
}
