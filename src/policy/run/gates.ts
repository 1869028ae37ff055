import { shellWord } from '../../text/escape';
import { shortList } from '../../text/excerpt';
import { budgetText } from '../cost';
import { itemAt } from '../outline';
import type { Action, GateKind } from '../status';
import { failureText } from '../work/wording';
import { isEmpty, type Work } from '../work/work';
import { agentWanted, dependenciesMet, isOverBudget, queued } from './scheduler';
import { PLACEHOLDERS } from './signals';
import { type Gate, nodeOf, type RunState, withNode } from './state';

export const ACTIONS: Record<GateKind, Action[]> = {
  activation: ['activate', 'cut'],
  question: ['answer', 'cut'],
  scope: ['approve', 'reject', 'cut'],
  dispute: ['approve', 'reject', 'cut'],
  manual: ['approve', 'reject', 'cut'],
  dependency: ['approve', 'cut'],
  blocked: ['retry', 'cut'],
  planning: ['retry', 'cut'],
  base: ['approve', 'retry'],
  budget: ['approve'],
  final: ['approve', 'reject', 'retry'],
  proposal: ['approve', 'reject'],
};

export const makesFinalFixes = ({ outline }: RunState): boolean => outline.rules.finalFixRounds !== undefined;

export function actionsAt(state: RunState, { kind, takesRetry }: Pick<Gate, 'kind' | 'takesRetry'>): Action[] {
  if (kind === 'final' && !makesFinalFixes(state)) return ['approve', 'retry'];
  return takesRetry && !ACTIONS[kind].includes('retry') ? [...ACTIONS[kind], 'retry'] : ACTIONS[kind];
}

/** An answer, a rejection and the overruling of a plan conflict all need a text to give to the agent. */
export const needsText = (kind: GateKind, action: Action): boolean =>
  action === 'answer' || (action === 'reject' && kind !== 'proposal') || (action === 'retry' && kind === 'planning');

/** The commands that answer a gate, ready to paste. */
export function commandsFor(
  { id, node, kind }: Omit<Gate, 'openedAt'>,
  run: string,
  actions = ACTIONS[kind],
): string[] {
  const { answer, why } = PLACEHOLDERS;
  const onRun = `--run ${shellWord(run)}`;
  const command = (action: Action): string => {
    const target = action === 'activate' ? (node ?? id) : id;
    const text = !needsText(kind, action) ? '' : action === 'answer' ? ` '${answer}'` : ` -m '${why}'`;
    const word = shellWord(target);
    if (!target.startsWith('-')) return `execgraph ${action} ${word}${text} ${onRun}`;
    // After `--`, an id that starts with a dash is not taken for a flag.
    return `execgraph ${action} ${onRun}${action === 'answer' ? ` -- ${word}${text}` : `${text} -- ${word}`}`;
  };
  const others = kind === 'planning' ? ['replan'] : node === null ? ['replan', 'cancel'] : [];
  const own = actions.map(command);
  const rest = others.map((name) => `execgraph ${name} ${onRun}`);
  return kind === 'planning' ? [...rest, ...own] : [...own, ...rest];
}

export function openGate(state: RunState, ask: Omit<Gate, 'id' | 'openedAt'>): RunState {
  const gateCount = (ask.node === null ? state : nodeOf(state, ask.node)).gateCount + 1;
  const counted = ask.node === null ? { ...state, gateCount } : withNode(state, ask.node, { gateCount });
  const gate = { ...ask, id: `${ask.node ?? 'run'}/${gateCount}`, openedAt: state.updatedAt };
  return { ...counted, gates: [...state.gates, gate] };
}

/** Opens the gate that the work has stopped at, if it has. */
export function openNodeGate(state: RunState, node: string, { next, saved, failing = [] }: Work): RunState {
  if (next.kind !== 'gate') return state;
  // An agent that gives up or dies in a fix round says nothing of the check that it was to mend.
  const unsaid = next.gate === 'blocked' ? failing.map(failureText).filter((one) => !next.question.includes(one)) : [];
  const showsWorkspace = next.gate === 'blocked' || next.gate === 'manual';
  const question = [
    next.question,
    ...(unsaid.length > 0 ? ['When it was last checked:', ...unsaid] : []),
    ...(showsWorkspace && saved?.workspace ? [`Its workspace: ${saved.workspace}`] : []),
  ].join('\n');
  return openGate(state, { node, kind: next.gate, question, commit: saved && !isEmpty(saved) ? saved.commit : null });
}

export const closeGates = (state: RunState, closes: (gate: Gate) => boolean): RunState =>
  state.gates.some(closes) ? { ...state, gates: state.gates.filter((gate) => !closes(gate)) } : state;

/** The node's cut dependencies that no person has yet waived. */
export function missedDependencies({ outline, nodes }: RunState, position: number): string[] {
  const { goesOnWithout } = itemAt(nodes, position);
  return itemAt(outline.units, position)
    .dependsOn.map((dependency) => itemAt(nodes, dependency))
    .filter(({ id, progress }) => progress.kind === 'cut' && !progress.keepDependents && !goesOnWithout.includes(id))
    .map(({ id }) => id);
}

function openNodeGates(before: RunState): RunState {
  const met = dependenciesMet(before);
  const gated = new Set(before.gates.map(({ node }) => node));
  let state = before;
  before.nodes.forEach(({ id, progress, activated }, position) => {
    if (progress.kind !== 'open' || gated.has(id)) return;
    const missed = missedDependencies(before, position);
    if (missed.length > 0) {
      const question = `It depends on ${shortList(missed)}, which was cut. Approve to go on without.`;
      state = openGate(state, { node: id, kind: 'dependency', question, commit: null });
    } else if (met[position] && !activated && itemAt(before.outline.units, position).needsActivation) {
      state = openGate(state, { node: id, kind: 'activation', question: 'It is ready to start.', commit: null });
    }
  });
  return state;
}

function settleBudgetGate(state: RunState): RunState {
  const wanted =
    isOverBudget(state) &&
    (state.final?.next.kind === 'wait' || queued(state).some((position) => agentWanted(state, position) !== undefined));
  if (!wanted) return closeGates(state, ({ kind }) => kind === 'budget');
  if (state.gates.some(({ kind }) => kind === 'budget')) return state;
  const question = `The budget of ${budgetText(state.budget)} is spent. Approve to allow as much again, or set a new cap with --budget.`;
  return openGate(state, { node: null, kind: 'budget', question, commit: null });
}

/** Opens the gates that follow from the state, not from an event: `activation`, `dependency` and `budget`. */
export const updateDerivedGates = (state: RunState): RunState =>
  state.stage === 'base' ? state : settleBudgetGate(openNodeGates(state));
