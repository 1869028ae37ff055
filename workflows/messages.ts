// What the three workflows say to each other. People's signals are in src/policy/run/signals.ts.
import { defineQuery, defineSignal, setDefaultSignalHandler } from '@temporalio/workflow';
import type { Mirror } from '../src/policy/run/internal-signals';
import type { Event } from '../src/policy/run/reducer';
import type { NumberedSignal } from '../src/policy/run/signals';
import type { Status } from '../src/policy/status';
import type { Allowance } from '../src/policy/work/assignment';
import type { Told } from '../src/policy/work/messages';
import type { Hold } from '../src/policy/work/work';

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
/** Node to phase: the agents that its calls found held back, so that other nodes go straight to their fallbacks. */
export const holdSignal = defineSignal<[Hold[]]>('hold');
/** Phase to node: what it may still spend, and which agents it may not call. */
export const allowSignal = defineSignal<[Allowance]>('allow');
/** Phase to node: what people have told it, and whether one of them wants its workspace. */
export const toldSignal = defineSignal<[Told]>('told');

/** Temporal's UI offers people the signals that have a named handler, so these get none. */
export function onInternalSignals(handlers: Record<string, (argument: unknown) => void>): void {
  setDefaultSignalHandler((name, argument) => void (Object.hasOwn(handlers, name) && handlers[name]?.(argument)));
}
