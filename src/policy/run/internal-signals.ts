// What the workflows of a run send each other. A person can send these too, so one of another shape is ignored.
import { isObject } from '../../text/json';
import { NO_SPEND } from '../cost';
import type { NodeStep } from '../status';
import type { Allowance } from '../work/assignment';
import { LONGEST_WAIT_MS } from '../work/attempts';
import type { Told } from '../work/messages';
import { type Hold, newWork, type Step, unreadSaved, type Work } from '../work/work';
import type { Event } from './reducer';
import { type NumberedSignal, readSignal } from './signals';
import type { RunState } from './state';

/** A copy of the state that a phase sends to the run. The run has the outline already. */
export type Mirror = Omit<RunState, 'outline'>;

const STEPS: readonly unknown[] = ['implement', 'fix', 'verify', 'arbitrate'] satisfies NodeStep[];
const MAX_HOLDS = 20;
const MAX_NAME = 500;
const VERIFY: Step = { kind: 'verify' };

/** Only what the status is made from, and none of the texts. */
const shownWork = ({ next, saved, member, stale, finished, heard, conversation }: Work): Work => ({
  ...{ ...newWork(), member, stale, finished, heard, conversation },
  saved: saved && unreadSaved(saved.base, saved.commit),
  next: next.kind === 'wait' ? { ...next, then: VERIFY } : next.kind === 'implement' ? newWork().next : VERIFY,
});

export const mirrorOf = ({ outline, ...state }: RunState): Mirror => ({
  ...state,
  nodes: state.nodes.map((node) => (node.work ? { ...node, work: shownWork(node.work) } : node)),
  removed: [],
});

export const isMirror = (value: unknown): value is Mirror => isObject(value) && 'consumed' in value && 'train' in value;

const isAmount = (value: unknown): boolean => typeof value === 'number' && value >= 0 && value < Infinity;

export const isProgress = (value: unknown): value is Extract<Event, { kind: 'progressed' }> =>
  isObject(value) &&
  typeof value.node === 'string' &&
  Number.isInteger(value.execution) &&
  STEPS.includes(value.step) &&
  isAmount(value.fixRounds ?? 0) &&
  Object.keys(NO_SPEND).every((key) => isObject(value.spend) && isAmount(value.spend[key]));

export const isAllowance = (value: unknown): value is Allowance =>
  isObject(value) &&
  isObject(value.budget) &&
  Object.values(value.budget).every((cap) => typeof cap === 'number') &&
  (value.share === undefined || isAmount(value.share)) &&
  Array.isArray(value.heldAgents) &&
  value.heldAgents.every((agent) => typeof agent === 'string');

const isMessage = (value: unknown): boolean =>
  isObject(value) && Number.isInteger(value.number) && typeof value.text === 'string' && Array.isArray(value.nodes);

export const isTold = (value: unknown): value is Told =>
  isObject(value) && Array.isArray(value.messages) && value.messages.every(isMessage);

const isName = (value: unknown): boolean => typeof value === 'string' && value.length <= MAX_NAME;

/** No hold that a node sends lasts longer than the longest wait, so a forged one can't either. */
export const holdsIn = (value: unknown, now: number): Hold[] =>
  (Array.isArray(value) ? (value as unknown[]).slice(0, MAX_HOLDS) : []).flatMap((hold): Hold[] => {
    if (!isObject(hold)) return [];
    const { agent, use, reason, until, fallback, noCredit } = hold;
    const named = [agent, reason, use ?? '', fallback ?? ''].every(isName);
    if (!named || typeof until !== 'number') return [];
    const read = { agent, use, reason, fallback, noCredit: noCredit === true || undefined };
    return [{ ...read, until: Math.min(until, now + LONGEST_WAIT_MS) } as Hold];
  });

/** The run has read each signal already, so reading it again changes nothing. */
function wasRead(signal: unknown): boolean {
  if (!isObject(signal) || typeof signal.name !== 'string') return false;
  const { name, sentAs, problem } = signal;
  if (name === 'malformed') return typeof sentAs === 'string' && typeof problem === 'string';
  const again: object = readSignal(name, signal);
  const asText = (fields: object): string =>
    JSON.stringify(fields, Object.keys({ ...signal, ...again, usd: 0, tokens: 0 }));
  return asText(again) === asText(signal);
}

export const deliveredIn = (value: unknown): NumberedSignal[] =>
  (Array.isArray(value) ? (value as unknown[]) : []).filter(
    (one): one is NumberedSignal => isObject(one) && Number.isInteger(one.number) && wasRead(one.signal),
  );
