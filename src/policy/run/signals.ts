// Anyone can send a signal, in any shape. They are validated without a schema library, which would be loaded again
// for every workflow that starts.
import type { Budget } from '../../graph/model';
import { isObject, type JsonObject } from '../../text/json';
import type { Action } from '../status';

export const SIGNAL_NAMES = [
  'activate',
  'decide',
  'pause',
  'resume',
  'replan',
  'followup',
  'tell',
  'attach',
  'detach',
] as const;
export const MAX_TEXT = 20_000;

/** What stands for a person's words in the JSON and the commands that a gate offers. */
export const PLACEHOLDERS = { json: '…', answer: '<answer>', why: '<why>' };

interface Sender {
  /** A second signal with the same id is ignored. */
  id?: string;
  by?: string;
}

export interface Decision {
  /** A gate's id. Only `cut` may name a `node` instead, since a node need not be at a gate to be cut. */
  gate?: string;
  node?: string;
  action: Action;
  text?: string;
  budget?: Budget;
  keep_dependents?: boolean;
}

/** What each signal carries besides its sender. */
export interface Payloads {
  activate: { nodes: string[] } | { all: true };
  decide: Decision;
  pause: object;
  resume: object;
  /** `changes`: the nodes that the new plan changes or removes, which must not land while it waits. */
  replan: { plan: string; changes?: string[] };
  /** `node`: the one that it is about. */
  followup: { text: string; node?: string };
  tell: { node: string; text: string } | { all: true; text: string };
  attach: { node: string };
  detach: { node: string };
}

export type Signal = Sender &
  (
    | { [Name in keyof Payloads]: { name: Name } & Payloads[Name] }[keyof Payloads]
    | { name: 'malformed'; sentAs: string; problem: string }
  );

export interface NumberedSignal {
  number: number;
  signal: Signal;
}

const ACTION_NAMES: readonly unknown[] = ['activate', 'answer', 'approve', 'reject', 'retry', 'cut'] satisfies Action[];
const isName = (value: unknown): value is string | number =>
  typeof value === 'number' || (typeof value === 'string' && value.length > 0 && value.length <= 250);
const areNames = (value: unknown): value is (string | number)[] =>
  Array.isArray(value) && value.length <= 2000 && value.every(isName);
const nameOf = (value: unknown): string | undefined => (isName(value) ? String(value) : undefined);
const isCap = (value: unknown): value is number | undefined =>
  value === undefined || (typeof value === 'number' && value > 0 && value < Infinity);

function readActivate({ nodes, all }: JsonObject): Payloads['activate'] | string {
  if (all === true || nodes === 'all') return { all: true };
  const named: unknown[] = Array.isArray(nodes) ? nodes : [nodes];
  const valid = named.length > 0 && areNames(named);
  return valid ? { nodes: named.map(String) } : 'it needs "nodes", a list of ids, or "all": true';
}

function readDecide({ gate, node, action, text, budget, keep_dependents }: JsonObject): Decision | string {
  if (!ACTION_NAMES.includes(action)) return `its "action" must be one of ${ACTION_NAMES.join(', ')}`;
  if (!isName(gate) && !(action === 'cut' && isName(node))) return 'it needs "gate", the id of an open gate';
  if (text != null && (typeof text !== 'string' || text.length > MAX_TEXT)) {
    return `its "text" must be a string of at most ${MAX_TEXT} characters`;
  }
  const { usd, tokens } = isObject(budget) ? budget : ({} as JsonObject);
  if (!isCap(usd) || !isCap(tokens) || (budget != null && (usd ?? tokens) === undefined)) {
    return 'its "budget" must be like {"usd": 40}';
  }
  return {
    gate: nameOf(gate),
    node: nameOf(node),
    action: action as Action,
    text: text?.trim() || undefined,
    budget: budget == null ? undefined : { ...(usd && { usd }), ...(tokens && { tokens }) },
    keep_dependents: keep_dependents === true,
  };
}

function readReplan({ plan, changes = [] }: JsonObject): Payloads['replan'] | string {
  if (!isName(plan)) return 'it needs "plan", which `execgraph replan` stores';
  return areNames(changes)
    ? { plan: String(plan), changes: changes.map(String) }
    : 'its "changes" must be a list of ids';
}

const NO_MESSAGE = `it needs "text", a string of at most ${MAX_TEXT} characters`;
const isMessage = (text: unknown): text is string =>
  typeof text === 'string' && text.trim() !== '' && text.length <= MAX_TEXT;

function readFollowup({ text, node }: JsonObject): Payloads['followup'] | string {
  if (!isMessage(text)) return NO_MESSAGE;
  return node == null || isName(node) ? { text: text.trim(), node: nameOf(node) } : 'its "node" must be an id';
}

function readTell({ node, all, text }: JsonObject): Payloads['tell'] | string {
  if (!isMessage(text)) return NO_MESSAGE;
  if (all === true && node == null) return { all, text: text.trim() };
  return isName(node) && !all ? { node: String(node), text: text.trim() } : 'it needs either "node" or "all": true';
}

function readPayload(name: string, fields: JsonObject): object | string {
  if (name === 'activate') return readActivate(fields);
  if (name === 'decide') return readDecide(fields);
  if (name === 'followup') return readFollowup(fields);
  if (name === 'replan') return readReplan(fields);
  if (name === 'tell') return readTell(fields);
  if (name === 'attach' || name === 'detach')
    return isName(fields.node) ? { node: String(fields.node) } : 'it needs "node", the id of a node';
  return name === 'pause' || name === 'resume' ? {} : `the signals are ${SIGNAL_NAMES.join(', ')}`;
}

export function readSignal(name: string, argument: unknown): Signal {
  const fields = isObject(argument) ? argument : {};
  const sender = { id: nameOf(fields.id), by: nameOf(fields.by) };
  const payload = argument == null || isObject(argument) ? readPayload(name, fields) : 'it must be a JSON object';
  if (typeof payload === 'string')
    return { ...sender, name: 'malformed', sentAs: name.slice(0, 100), problem: payload };
  return { ...sender, ...payload, name } as Signal;
}

/** What to take in place of a signal whose text is still a placeholder, which an agent would get as a person's words. */
export function placeholderRefusal(signal: Signal): Signal | undefined {
  const text = 'text' in signal ? signal.text : undefined;
  if (text === undefined || ![...Object.values(PLACEHOLDERS), '...'].includes(text)) return undefined;
  const problem = `its text is still the placeholder "${text}". Put your own words there`;
  return { id: signal.id, by: signal.by, name: 'malformed', sentAs: signal.name, problem };
}
