// The signal `tell`: a person's words for one node's implementer, or for every agent from now on.
import { itemAt } from '../outline';
import type { MessageStatus } from '../status';
import { type Message, type Told, unheard } from '../work/messages';
import type { Payloads } from './signals';
import { type Effect, isFinished, nodeOf, type NodeState, positionOf, type RunState } from './state';

/** Of standing notes, and of the messages that wait for one node. Each is given in full, in one prompt. */
const MAX_MESSAGES = 20;

const waitingFor = ({ messages = [] }: RunState, { id, work }: NodeState): Message[] =>
  unheard(messages, work).filter(({ nodes }) => nodes.includes(id));

export function toldTo(state: RunState, id: string): Told {
  const node = nodeOf(state, id);
  const waiting = waitingFor(state, node);
  const messages = (state.messages ?? []).filter((one) => one.all || waiting.includes(one));
  return { messages, attached: node.attached && true };
}

/** The standing notes, and the messages that a node has not yet been seen to take in. */
export function messageStatuses(state: RunState): MessageStatus[] | undefined {
  const waitsFor = (message: Message, id: string): boolean => {
    const node = state.nodes[positionOf(state, id)];
    return node !== undefined && !isFinished(node) && unheard([message], node.work).length > 0;
  };
  return state.messages?.flatMap((message): MessageStatus[] => {
    const { text, all, nodes } = message;
    return all ? [{ node: null, text }] : nodes.filter((id) => waitsFor(message, id)).map((node) => ({ node, text }));
  });
}

/** Why the node can neither be stopped nor sent back, if that is so. */
export function whyOutOfReach(state: RunState, id: string): string | undefined {
  if (positionOf(state, id) < 0) return `There is no node ${id}.`;
  const { progress } = nodeOf(state, id);
  const followUp = '`execgraph followup` changes what has landed.';
  if (progress.kind === 'done') return `${id} is already done. ${followUp}`;
  if (progress.kind === 'cut' || (progress.kind === 'active' && progress.cutting)) return `${id} was cut.`;
  if (progress.kind === 'active' && progress.step === 'land') return `${id} is landing. ${followUp}`;
  return undefined;
}

function withMessage(state: RunState, message: Omit<Message, 'number'>): Effect {
  const { messages = [] } = state;
  return {
    state: { ...state, messages: [...messages, { ...message, number: messages.length + 1 }] },
    noted: { nodes: message.nodes.length > 0 ? message.nodes : undefined, all: message.all },
  };
}

function tellAll(state: RunState, text: string): Effect {
  if ((state.messages ?? []).filter(({ all }) => all).length >= MAX_MESSAGES)
    return { ignored: `A run has ${MAX_MESSAGES} standing notes at most. Put more in the project's \`context\`.` };
  const working = state.nodes.filter(
    ({ progress }, position) =>
      progress.kind === 'active' &&
      (progress.step === 'implement' || progress.step === 'fix') &&
      itemAt(state.outline.units, position).footprint.idempotent,
  );
  return withMessage(state, { text, all: true, nodes: working.map(({ id }) => id) });
}

export function tell(state: RunState, payload: Payloads['tell']): Effect {
  if (!('node' in payload)) return tellAll(state, payload.text);
  const why = whyOutOfReach(state, payload.node);
  if (why) return { ignored: why };
  const node = nodeOf(state, payload.node);
  if (waitingFor(state, node).length >= MAX_MESSAGES)
    return { ignored: `${node.id} has had ${MAX_MESSAGES} messages since it last stopped, which is the limit.` };
  return withMessage(state, { text: payload.text, nodes: [node.id] });
}
