// Which gate a person means, and whether their decision applies to it. The run checks again when the signal arrives.
import { closest } from 'fastest-levenshtein';
import { badInput } from '../errors';
import { shortList } from '../text/excerpt';
import { needsText } from './run/gates';
import { type Decision, MAX_TEXT } from './run/signals';
import type { Action, GateStatus, NodeStatus, Status } from './status';

export function nodeNamed({ nodes, run }: Status, id: string): NodeStatus {
  const node = nodes.find((one) => one.id === id);
  if (node) return node;
  if (id === 'run')
    throw badInput(
      '`run` stands for the run itself, which has no agent. `reject -m` at a final gate, or `followup -m`, has one act on your words.',
    );
  const ids = nodes.map((one) => one.id);
  throw badInput(`The run ${run} has no node "${id}". Did you mean "${closest(id, ids)}"?`);
}

const openGates = ({ gates }: Status): string =>
  gates.length === 0 ? 'No gate is open.' : `Open gates: ${shortList(gates.map(({ id, kind }) => `${id} (${kind})`))}.`;

/** With no target, the only gate that takes this action. Undefined for a node that is at no gate. */
function gateMeant(status: Status, action: Action, target: string | undefined): GateStatus | undefined {
  if (target === undefined || target === 'run') {
    const fitting = status.gates.filter(({ actions, node }) =>
      target === undefined ? actions.includes(action) : node === null,
    );
    if (fitting.length === 1) return fitting[0];
    throw badInput(
      `${fitting.length === 0 ? `There is nothing to ${action}.` : 'Name the node or the gate.'} ${openGates(status)}`,
    );
  }
  const byId = status.gates.find(({ id }) => id === target);
  if (byId) return byId;
  if (/\/\d+$/.test(target) && !status.nodes.some(({ id }) => id === target))
    throw badInput(`The gate ${target} is not open. ${openGates(status)}`);
  const { id, lands_with } = nodeNamed(status, target);
  return status.gates.find(({ node }) => node === (lands_with ?? id));
}

export function requireShortText(text = ''): void {
  if (text.length > MAX_TEXT)
    throw badInput(`The text is longer than the limit of ${MAX_TEXT} characters. Put it in a file, and name that.`);
}

export function decisionFor(
  status: Status,
  target: string | undefined,
  given: Omit<Decision, 'gate' | 'node'>,
): Decision {
  const { action, text, budget } = given;
  requireShortText(text);
  const gate = gateMeant(status, action, target);
  if (!gate) {
    const { id, state } = nodeNamed(status, target ?? '');
    if (action === 'cut' && state !== 'done' && state !== 'cut') return { ...given, node: id };
    throw badInput(`There is nothing to ${action}: ${id} is ${state}. ${openGates(status)}`);
  }
  const instead = `Use one of:\n${gate.commands.map((command) => `  ${command}`).join('\n')}`;
  if (!gate.actions.includes(action))
    throw badInput(`${gate.id} is a gate of the kind ${gate.kind}, which takes no ${action}. ${instead}`);
  if (needsText(gate.kind, action) && !text?.trim())
    throw badInput(`At ${gate.id}, ${action} needs a text. ${instead}`);
  if (budget && gate.kind !== 'budget')
    throw badInput(`--budget is for a budget gate, and ${gate.id} is of the kind ${gate.kind}.`);
  return { ...given, gate: gate.id };
}
