// What `tell` says of when the words will reach an agent.
import type { NodeStatus, Status } from '../policy/status';
import { shortList } from '../text/excerpt';

export function toldNodeText({ gates }: Status, { id, state, step }: NodeStatus): string {
  const gate = gates.find(({ node }) => node === id);
  if (gate) return `Told ${id}. Its agent gets the message once the ${gate.kind} gate ${gate.id} is answered.`;
  if (state !== 'active') return `Told ${id}. Its agent gets the message in its next prompt.`;
  return step === 'implement' || step === 'fix'
    ? `Told ${id}. Its agent is stopped, and goes on with the message.`
    : `Told ${id}. Its work goes back to its agent with the message, once its checks and reviews have ended.`;
}

export function toldAllText({ nodes, decisions }: Status): string {
  const stopped = decisions.findLast(({ all }) => all)?.nodes ?? [];
  const missed = nodes
    .filter(({ id, state, work, lands_with }) => (state === 'active' || work) && !lands_with && !stopped.includes(id))
    .map(({ id }) => id);
  return [
    'Every implementer and reviewer that is called from now on gets the note.',
    stopped.length > 0 && `Stopped, to go on with it: ${shortList(stopped)}.`,
    missed.length > 0 &&
      `Begun, and not sent back for it: ${shortList(missed)}. \`execgraph tell <node>\` makes sure that one hears it.`,
  ]
    .filter(Boolean)
    .join('\n');
}
