// What the three workflows say to each other. People's signals are in src/policy/run/signals.ts.
import { defineQuery, defineSignal } from '@temporalio/workflow';
import type { Event } from '../src/policy/run/reducer';
import type { NumberedSignal } from '../src/policy/run/signals';
import type { RunState } from '../src/policy/run/state';
import type { Status } from '../src/policy/status';
import type { Allowance } from '../src/policy/work/attempts';

/** A copy of the state that a phase sends to the run. The run has the outline already. */
export type Mirror = Omit<RunState, 'outline'>;

/** Distinguishes a phase's copy of the state from something that a person sent under the same signal name. */
export const isMirror = (value: unknown): value is Mirror =>
  typeof value === 'object' && value !== null && 'consumed' in value && 'train' in value;

export const statusQuery = defineQuery<Status>('status');

/** What has reached the run, which the status on disk may not show yet. */
export interface Received {
  signals: number;
  cancel: boolean;
}
export const receivedQuery = defineQuery<Received>('received');

/** Run to phase: people's signals, numbered. */
export const deliverSignal = defineSignal<[NumberedSignal[]]>('deliver');
/** Run to phase: let active work end and return the state, because the run's history is long. */
export const handBackSignal = defineSignal('handBack');
/** Phase to run: a copy of the state, for the run to show. */
export const mirrorSignal = defineSignal<[Mirror]>('mirror');
/** Node to phase: the step that it is at, and what it has spent. */
export const progressSignal = defineSignal<[Extract<Event, { kind: 'progressed' }>]>('progress');
/** Phase to node: what it may still spend, and which agents it may not call. */
export const allowSignal = defineSignal<[Allowance]>('allow');
