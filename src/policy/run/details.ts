// What Temporal's UI shows of a run, as Markdown: enough to follow it and answer its gates with no CLI.
import { printable } from '../../text/escape';
import { head, oneLine, paragraphs, plural } from '../../text/excerpt';
import { uiMarkdown, wrapToPane } from '../../text/temporal-ui';
import { fenced } from '../prompts/parts';
import type { GateStatus, NodeStatus, Status } from '../status';
import { needsText } from './gates';

const GATES_SHOWN = 20;
const NODES_SHOWN = 100;
const QUESTION_SHOWN = 2000;
const ID_SHOWN = 24;

export const CHILD_DETAILS =
  "The status and the open gates are on the page of the run, at the top of this workflow's parents. Send signals there.";

/** In Temporal's UI 2.49, R refreshes these details even while a person types in the signal dialog. */
const TYPING_HINT = 'To type a text, switch to Timeline first: this tab can swallow the letter R.';

const HEADLINES: Record<Status['state'], string> = {
  running: 'Running',
  waiting: 'Waiting for a person',
  paused: 'Paused until the signal `resume`',
  done: 'Done',
  cancelled: 'Cancelled',
  failed: 'Failed',
};

const STEPS = { base: 'Checking the base.', final: 'Checking and reviewing the whole change.' };

/** The JSON of each signal that answers the gate, one to a line. */
function decisionsFor({ id, kind, actions }: GateStatus): string {
  const plain = actions.map((action) => ({ gate: id, action, ...(needsText(kind, action) && { text: '…' }) }));
  const all = kind === 'budget' ? [...plain, { gate: id, action: 'approve', budget: { usd: 100 } }] : plain;
  return all.map((decision) => JSON.stringify(decision)).join('\n');
}

const gateDetails = (gate: GateStatus): string =>
  paragraphs(
    `### ${uiMarkdown(gate.id)} ${gate.kind} gate${gate.commit ? `, for ${gate.commit.slice(0, 8)}` : ''}`,
    fenced(wrapToPane(head(gate.question, QUESTION_SHOWN))),
    'Under More Actions, send the signal `decide` with one of these:',
    fenced(printable(decisionsFor(gate))),
    gate.actions.some((action) => needsText(gate.kind, action)) && TYPING_HINT,
  );

/** As code, since the UI leaves no space between the cells of a Markdown table. */
function nodeTable({ nodes, gates }: Status): string {
  const shown =
    nodes.length > NODES_SHOWN ? nodes.filter(({ state }) => state !== 'done').slice(0, NODES_SHOWN) : nodes;
  const gateKinds = new Map(gates.map(({ node, kind }) => [node, `${kind} gate`]));
  const rowOf = ({ id, lands_with, phase, state, step, commit }: NodeStatus): string[] => [
    String(phase ?? '-'),
    head(printable(oneLine(id)), ID_SHOWN),
    state,
    commit?.slice(0, 8) ?? gateKinds.get(lands_with ?? id) ?? step ?? '',
  ];
  const headings = ['PHASE', 'NODE', 'STATE', 'STEP'];
  const rows = [headings, ...shown.map(rowOf)];
  const widths = headings.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '));
  return paragraphs(
    fenced(lines.map((line) => line.trimEnd()).join('\n')),
    shown.length < nodes.length && `${nodes.length - shown.length} more are not shown.`,
  );
}

export function runDetails(status: Status): string {
  const { state, step, reason, nodes, gates, waits, branch, decisions } = status;
  const done = nodes.filter((node) => node.state === 'done').length;
  // The UI says that a signal was sent, but not what came of it.
  const ignored = decisions.at(-1)?.ignored;
  return paragraphs(
    `**${HEADLINES[state]}.** ${done} of ${plural(nodes.length, 'node')} done, on ${uiMarkdown(branch)}.`,
    step !== null && STEPS[step],
    reason !== null && fenced(wrapToPane(reason)),
    ignored !== undefined && paragraphs('**The last signal had no effect:**', fenced(wrapToPane(ignored))),
    ...waits.map(
      ({ agent, name, reason, until }) =>
        `${name ? uiMarkdown(name) : agent} is held back until ${until}: ${uiMarkdown(reason)}`,
    ),
    ...gates.slice(0, GATES_SHOWN).map(gateDetails),
    gates.length > GATES_SHOWN && `${gates.length - GATES_SHOWN} more gates are open.`,
    nodeTable(status),
  );
}
