// The state of `watch`'s prompt: which gate is shown, and what each key does.
import { needsText } from '../policy/run/gates';
import type { Action, GateStatus } from '../policy/status';

/** What the prompt shows at one time: one gate, or all the nodes that wait for activation. */
type DialogItem = { kind: 'gate'; id: string; gate: GateStatus } | { kind: 'activation'; id: string; nodes: string[] };

export interface Dialog {
  item: DialogItem;
  /** An action or a node. Nothing is chosen at first for a gate, so that a stray Enter approves nothing. */
  cursor: string | null;
  /** Nodes to activate together. */
  marked: string[];
  /** Set while the text for an action is being typed. */
  typing: { action: Action; text: string } | null;
  /** How many pages of the question and the diff have been turned. */
  page: number;
}

export type DialogResult =
  { kind: 'activate'; nodes: string[] } | { kind: 'decide'; gate: GateStatus; action: Action; text: string };

export interface Key {
  /** As Node's readline names it. */
  name: string;
  /** The line being edited, after the key. */
  line: string;
}

export function dialogItems(gates: GateStatus[]): DialogItem[] {
  const nodes = gates.flatMap(({ kind, node }) => (kind === 'activation' && node !== null ? [node] : []));
  return [
    ...gates
      .filter(({ kind }) => kind !== 'activation')
      .map((gate): DialogItem => ({ kind: 'gate', id: gate.id, gate })),
    ...(nodes.length > 0 ? [{ kind: 'activation', id: 'activation', nodes } as const] : []),
  ];
}

export const choicesOf = (item: DialogItem): string[] => (item.kind === 'gate' ? item.gate.actions : item.nodes);

/** The label of an action's text field. Undefined if the action takes no text. */
export function textLabel({ kind, node, actions }: GateStatus, action: Action): string | undefined {
  if (action === 'answer') return 'Your answer';
  if (kind === 'proposal') return action === 'approve' ? 'Advice for the agent, if any' : undefined;
  if (action === 'reject') return 'What must change';
  if (action === 'retry' && node !== null) return needsText(kind, action) ? 'Why it should go on' : 'Advice, if any';
  if (action === 'retry' && actions.includes('reject') && kind === 'final')
    return 'What must change, or nothing to check again';
  return kind === 'budget' ? 'A new cap, or nothing for as much again' : undefined;
}

function open(item: DialogItem): Dialog {
  const typing =
    item.kind === 'gate' && item.gate.kind === 'question' ? ({ action: 'answer', text: '' } as const) : null;
  return { item, cursor: item.kind === 'activation' ? item.nodes[0]! : null, marked: [], typing, page: 0 };
}

/** Keeps the dialog while its gate is open, and otherwise moves to the first open gate. */
export function syncDialog(dialog: Dialog | undefined, items: DialogItem[]): Dialog | undefined {
  const item = items.find(({ id }) => id === dialog?.item.id);
  if (dialog && item) {
    const choices = new Set(choicesOf(item));
    const cursor = dialog.cursor !== null && choices.has(dialog.cursor) ? dialog.cursor : null;
    return { ...dialog, item, cursor, marked: dialog.marked.filter((node) => choices.has(node)) };
  }
  if (!items[0]) return undefined;
  // The gate was answered elsewhere: keys that were meant for it must not answer the next.
  return dialog ? { ...open(items[0]), cursor: null, typing: null } : open(items[0]);
}

function move(dialog: Dialog, step: 1 | -1): Dialog {
  const choices = choicesOf(dialog.item);
  const from = dialog.cursor === null ? (step === 1 ? -1 : 0) : choices.indexOf(dialog.cursor);
  return { ...dialog, cursor: choices.at((from + step) % choices.length) ?? null };
}

function mark(dialog: Dialog, nodes: string[]): Dialog {
  const [marked, toggled] = [new Set(dialog.marked), new Set(nodes)];
  const on = nodes.some((node) => !marked.has(node));
  return { ...dialog, marked: choicesOf(dialog.item).filter((node) => (toggled.has(node) ? on : marked.has(node))) };
}

function confirm(dialog: Dialog): Dialog | DialogResult {
  const { item, cursor, marked, typing } = dialog;
  if (item.kind === 'activation') {
    if (marked.length > 0) return { kind: 'activate', nodes: marked };
    return cursor === null ? dialog : { kind: 'activate', nodes: [cursor] };
  }
  const { gate } = item;
  const action = typing?.action ?? gate.actions.find((choice) => choice === cursor);
  if (!action) return dialog;
  const text = typing?.text.trim() ?? '';
  const lacksText = typing ? text === '' && needsText(gate.kind, action) : textLabel(gate, action) !== undefined;
  if (lacksText) return { ...dialog, typing: { action, text: '' } };
  return { kind: 'decide', gate, action, text };
}

/** The dialog after a key, or the signal to send. `pages` is how many the question and the diff take. */
export function press(dialog: Dialog, { name, line }: Key, items: DialogItem[], pages: number): Dialog | DialogResult {
  const { item, cursor, typing, page } = dialog;
  if (name === 'return' || name === 'enter') return confirm(dialog);
  if (name === 'pagedown') return { ...dialog, page: Math.min(page + 1, pages - 1) };
  if (name === 'pageup') return { ...dialog, page: Math.max(page - 1, 0) };
  if (name === 'tab' && items.length > 1) {
    return open(items[(items.findIndex(({ id }) => id === item.id) + 1) % items.length]!);
  }
  if (typing) return { ...dialog, typing: name === 'escape' ? null : { ...typing, text: line } };
  if (name === 'down' || name === 'up') return move(dialog, name === 'down' ? 1 : -1);
  if (item.kind !== 'activation') return dialog;
  if (name === 'a') return mark(dialog, item.nodes);
  return name === 'space' && cursor !== null ? mark(dialog, [cursor]) : dialog;
}
