// Nodes that are added to an open run. Like a new plan, they wait for active work to end.
import { type Addition, nextAddedId } from '../added-nodes';
import type { Payloads } from './signals';
import { nodeOf, positionOf, type RunState } from './state';

const MAX_WAITING = 20;

function idFor({ outline, removed, additions = [] }: RunState, kind: Addition['kind']): string {
  const taken = [...outline.units.flatMap(({ members }) => members), ...removed, ...additions];
  return nextAddedId(
    kind,
    taken.map(({ id }) => id),
  );
}

type Added = { state: RunState; noted: { nodes: string[] } };

const withWaiting = (state: RunState, addition: Addition): Added => ({
  state: { ...state, additions: [...(state.additions ?? []), addition] },
  noted: { nodes: [addition.id] },
});

export function addFollowup(state: RunState, { text, node: about }: Payloads['followup']): Added | { ignored: string } {
  if ((state.additions?.length ?? 0) >= MAX_WAITING)
    return { ignored: `${MAX_WAITING} follow-ups already wait for active work to end.` };
  if (about !== undefined && positionOf(state, about) < 0) return { ignored: `There is no node ${about}.` };
  if (about !== undefined && nodeOf(state, about).progress.kind === 'cut')
    return { ignored: `${about} was cut, so it has no work to follow up.` };
  return withWaiting(state, { kind: 'followup', id: idFor(state, 'followup'), text, about });
}

export const addFinalFix = (state: RunState, problems: string, text?: string): Added =>
  withWaiting(state, { kind: 'final_fix', id: idFor(state, 'final_fix'), problems, text });

/** The ids of the nodes that the plan had left to do, and that are done. */
export const finishedNodes = ({ outline, nodes }: RunState): string[] =>
  outline.units.flatMap(({ members, state }, position) =>
    nodes[position]?.progress.kind === 'done' && state !== 'done' ? members.map(({ id }) => id) : [],
  );
