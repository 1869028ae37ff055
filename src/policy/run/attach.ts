// The signals `attach` and `detach`. In between, a person has a node's workspace: it stays at a gate, and takes no decision.
import { shellWord } from '../../text/escape';
import { stopForPerson } from '../work/messages';
import { implement, type Work } from '../work/work';
import { openNodeGate } from './gates';
import { type Effect, isActive, nodeOf, positionOf, type RunState, withNode } from './state';
import { whyOutOfReach } from './tell';

export function whyAttached(state: RunState, id: string | null): string | undefined {
  const node = id === null ? undefined : state.nodes[positionOf(state, id)];
  if (!node?.attached) return undefined;
  const release = `execgraph attach ${shellWord(node.id)} --release --run ${shellWord(state.outline.run)}`;
  return `${node.attached.by ?? 'A person'} is attached to ${node.id}. Leave that program first. If it is gone, run \`${release}\`.`;
}

export function attach(before: RunState, name: string, by: string | null): Effect {
  const why = whyOutOfReach(before, name) ?? whyAttached(before, name);
  if (why) return { ignored: why };
  if (before.replan) return { ignored: 'A new plan waits for active work to end.' };
  const node = nodeOf(before, name);
  const { id, work } = node;
  const gate = before.gates.find((one) => one.node === id);
  if (!work || gate?.kind === 'activation' || gate?.kind === 'dependency') return { ignored: `${id} has not started.` };
  const state = withNode(before, id, { attached: { by } });
  // An active node gets its gate once it has stopped.
  if (gate || isActive(node)) return { state, noted: { nodes: [id] } };
  const stopped = stopForPerson(work);
  return { state: openNodeGate(withNode(state, id, { work: stopped }), id, stopped), noted: { nodes: [id] } };
}

/** A question may have been settled in the conversation, so `retry` must not say that nobody was there to answer. */
const readyForRetry = (work: Work): Work =>
  work.next.kind === 'gate' && work.next.gate === 'question'
    ? { ...work, next: { ...work.next, then: implement({ kind: 'retried', stoppedBy: work.next.question }) } }
    : work;

/** Whatever the gate's kind, it now takes `retry`, which picks up the person's edits. */
export function detach(state: RunState, name: string): Effect {
  const node = state.nodes[positionOf(state, name)];
  if (!node?.attached) return { ignored: `Nobody is attached to ${name}.` };
  const { id, work } = node;
  const gates = state.gates.map((gate) => (gate.node === id ? { ...gate, takesRetry: true as const } : gate));
  return {
    state: withNode({ ...state, gates }, id, { attached: undefined, work: work && readyForRetry(work) }),
    noted: { nodes: [id] },
  };
}
