// Where a run deviated from its plan, so that a person can update the plan.
import type { GraphNode } from '../graph/model';
import { shortList } from '../text/excerpt';
import type { Account } from './account';
import type { GateKind, NodeStatus, Receipt } from './status';

export interface Deviation {
  kind:
    | 'cut'
    | 'dropped_dependency'
    | 'widened_scope'
    | 'overruled_finding'
    | 'overruled_plan_conflict'
    | 'red_base'
    | 'raised_budget'
    | 'overruled_final'
    | 'replanned'
    | 'followup'
    | 'final_fix'
    | 'redone';
  /** Null: the run as a whole. */
  node: string | null;
  description: string;
  /** Who decided it, when, and what they wrote, where a decision is on record. */
  by: string | null;
  at: string | null;
  text: string | null;
  /** Checks and reviews that a new plan no longer has. */
  removed_checks?: string[];
}

interface DeviationsInput {
  planned: Pick<GraphNode, 'id' | 'state' | 'dependsOn' | 'added'>[];
  nodes: Pick<NodeStatus, 'id' | 'state' | 'spans' | 'lands_with'>[];
  decisions: Receipt[];
  accounts: ReadonlyMap<string, Pick<Account, 'extraFiles' | 'findings'>>;
  /** What each replan changed, where that is on record. */
  replans?: ReadonlyMap<Receipt, Partial<Deviation>>;
}

type KindAndText = [kind: Deviation['kind'], description: string];

/** The node at whose gate a decision was made. */
export function nodeOfGate(gate: string | undefined): string | null {
  const node = gate?.slice(0, gate.lastIndexOf('/'));
  return node === undefined || node === 'run' ? null : node;
}

const deviation = (node: string | null, [kind, description]: KindAndText, receipt?: Receipt): Deviation => ({
  kind,
  description,
  node,
  by: receipt?.by ?? null,
  at: receipt?.at ?? null,
  text: receipt?.text ?? null,
});

function deviationBy({ action, kind, gate, nodes }: Receipt, { accounts }: DeviationsInput): KindAndText | undefined {
  if (action === 'replan') return ['replanned', 'Its graph was changed by a replan.'];
  if (action === 'followup') return ['followup', 'It was added as a follow-up.'];
  if (action === 'redo') return ['redone', 'Its commit was reworked.'];
  if (kind === 'final' && nodes) return ['final_fix', 'It was added to mend what was found at the end.'];
  if (action === 'retry' && kind === 'planning')
    return ['overruled_plan_conflict', 'Its agent saw a conflict with the plan, and was told to go on.'];
  if (action !== 'approve') return undefined;
  const account = accounts.get(nodeOfGate(gate) ?? 'run');
  const naming = (items: string[] = []): string => (items.length > 0 ? `: ${shortList(items)}` : '.');
  switch (kind) {
    case 'scope':
      // The gate may have been for hazards alone, which the report lists elsewhere.
      if (account?.extraFiles.length === 0) return undefined;
      return ['widened_scope', `Writes outside its files were approved${naming(account?.extraFiles)}`];
    case 'dispute': {
      const claims = account?.findings.filter(({ fate }) => fate === 'overruled_by_person').map(({ claim }) => claim);
      return ['overruled_finding', `A blocking finding was overruled${naming(claims)}`];
    }
    case 'base':
      return ['red_base', 'It went on from a base whose checks fail.'];
    case 'budget':
      return ['raised_budget', 'It went on past its budget.'];
    case 'final':
      return ['overruled_final', 'It was accepted although the final checks or review did not pass.'];
    default:
      return undefined;
  }
}

/** Sorted by node in the graph's order, with the run's own last. */
export function deviationsOf(input: DeviationsInput): Deviation[] {
  const decisions = input.decisions.filter(({ ignored }) => !ignored);
  const statuses = new Map(input.nodes.map((node) => [node.id, node]));
  const lastDecision = (action: string, id: string, kind?: GateKind): Receipt | undefined => {
    const lead = statuses.get(id)?.lands_with ?? id;
    return decisions.findLast(
      (receipt) =>
        receipt.action === action &&
        (!kind || receipt.kind === kind) &&
        (nodeOfGate(receipt.gate) === lead || receipt.nodes?.includes(id)),
    );
  };

  // Cuts and dropped dependencies can happen with no gate, so they are read from the nodes' states.
  const cutInRun = new Set(
    input.planned.filter(({ id, state }) => state !== 'cut' && statuses.get(id)?.state === 'cut').map(({ id }) => id),
  );
  const fromStates = input.planned.flatMap(({ id, dependsOn }): Deviation[] => {
    if (cutInRun.has(id)) return [deviation(id, ['cut', 'It was cut.'], lastDecision('cut', id))];
    const dropped = dependsOn.filter((other) => statuses.get(other)?.state === 'cut');
    if (dropped.length === 0 || !statuses.get(id)?.spans.length) return [];
    const description = `It went ahead without what it depends on: ${shortList(dropped)}`;
    return [deviation(id, ['dropped_dependency', description], lastDecision('approve', id, 'dependency'))];
  });
  const fromDecisions = decisions.flatMap((receipt) => {
    const found = deviationBy(receipt, input);
    const node = nodeOfGate(receipt.gate) ?? receipt.nodes?.[0] ?? null;
    return found ? [{ ...deviation(node, found, receipt), ...input.replans?.get(receipt) }] : [];
  });
  const unasked = input.planned
    .filter(({ id, added }) => added === 'final_fix' && !fromDecisions.some(({ node }) => node === id))
    .map(({ id }) =>
      deviation(id, ['final_fix', 'It was added, as final_fix_rounds allows, to mend what was found at the end.']),
    );

  const places = new Map<string | null, number>(input.planned.map(({ id }, place) => [id, place]));
  const placeOf = ({ node }: Deviation): number => places.get(node) ?? places.size;
  return [...fromStates, ...fromDecisions, ...unasked].sort((a, b) => placeOf(a) - placeOf(b));
}
