// What Temporal's UI shows of a run, as Markdown: enough to follow it and answer its gates with no CLI.
import { markdownText, printable } from '../../text/escape';
import { head } from '../../text/excerpt';
import { fenced, paragraphs } from '../prompts/parts';
import type { Action, GateStatus, NodeStatus, Status } from '../status';
import { needsText } from './gates';

const GATES_SHOWN = 20;
const NODES_SHOWN = 100;

function signalFor({ id, kind }: GateStatus, action: Action): string {
  const data = { gate: id, action, ...(needsText(kind, action) && { text: '…' }) };
  return `To ${action}, send the signal \`decide\` with:\n\n${fenced(printable(JSON.stringify(data)))}`;
}

const gateDetails = (gate: GateStatus): string =>
  paragraphs(
    `### Gate ${markdownText(gate.id)}: ${gate.kind}`,
    fenced(printable(head(gate.question, 2000))),
    ...gate.actions.map((action) => signalFor(gate, action)),
  );

function nodeTable(nodes: NodeStatus[]): string {
  const shown =
    nodes.length > NODES_SHOWN ? nodes.filter(({ state }) => state !== 'done').slice(0, NODES_SHOWN) : nodes;
  const rows = shown.map(({ id, phase, state, step, commit }) =>
    [markdownText(id), phase ?? '', state, step ?? '', commit?.slice(0, 8) ?? ''].join(' | '),
  );
  const table = ['Node | Phase | State | Step | Commit', '--- | --- | --- | --- | ---', ...rows].map(
    (row) => `| ${row} |`,
  );
  return paragraphs(
    table.join('\n'),
    shown.length < nodes.length && `${nodes.length - shown.length} more are not shown.`,
  );
}

export function runDetails({ state, reason, nodes, gates, waits, branch }: Status): string {
  const done = nodes.filter((node) => node.state === 'done').length;
  const headline = state === 'waiting' ? 'Waiting for a person' : state.replace(/^./, (letter) => letter.toUpperCase());
  return paragraphs(
    `**${headline}.** ${done} of ${nodes.length} nodes are done, on the branch ${markdownText(branch)}.`,
    reason !== null && markdownText(reason),
    ...waits.map(({ agent, reason, until }) => `${agent} is held back until ${until}: ${reason}.`),
    ...gates.slice(0, GATES_SHOWN).map(gateDetails),
    gates.length > GATES_SHOWN && `${gates.length - GATES_SHOWN} more gates are open.`,
    nodeTable(nodes),
  );
}
