// What Temporal's UI shows of a run, as Markdown: enough to follow it and answer its gates with no CLI.
import { printable } from '../../text/escape';
import { head, oneLine, paragraphs, plural, shortList } from '../../text/excerpt';
import { fitToPane, PANE_WIDTH, uiLabel, uiMarkdown, wrapToPane } from '../../text/temporal-ui';
import { itemAt } from '../outline';
import { gateLink, originAt, runLink, urgencyOf } from '../pages';
import { fenced } from '../prompts/parts';
import { type GateKind, type GateStatus, type NodeStatus, progressOf, type Status } from '../status';
import { needsText } from './gates';
import { PLACEHOLDERS } from './signals';
import { isOver, nodeOf, type RunState } from './state';
import { statusOf } from './status-of';

const GATES_SHOWN = 20;
const NODES_SHOWN = 100;
const ID_SHOWN = { least: 16, most: 24 };
/** The codec compresses an answer of over 64 KiB, and the UI can't read that. */
const BYTES_SHOWN = { question: 14_000, questions: 30_000, plan: 6000 };

export const CHILD_DETAILS =
  "The status and the open gates are on the page of the run, at the top of this workflow's parents. Send signals there.";

export const CONTINUED_DETAILS =
  '**The run goes on in a newer execution.** Open the latest one under Relationships, or with `execgraph ui`.';

export const TERMINATED_DETAILS =
  '**Terminated.** The run is over, and no gate is open. `execgraph status` shows what has landed and what was saved, and `execgraph run --from` goes on from there.';

/** In Temporal's UI 2.49, R refreshes these details even while a person types in the signal dialog. */
const TYPING_HINT = `Put your words in place of the \`${PLACEHOLDERS.json}\`. To type them, switch to Timeline first: this tab can swallow the letter R.`;

const HEADLINES: Record<Status['state'], string> = {
  running: 'Running',
  waiting: 'Waiting for a person',
  paused: 'Paused until the signal `resume`',
  done: 'Done',
  cancelled: 'Cancelled',
  failed: 'Failed',
};

const STEPS = { base: 'Checking the base.', final: 'Checking and reviewing the whole change.' };

const byUrgency = <G extends { kind: GateKind }>(gates: G[]): G[] =>
  gates.toSorted((a, b) => urgencyOf(a) - urgencyOf(b));

/** What the run needs of a person, for its timeline. Each new label adds to the history, so it counts nothing. */
export function waitLabel(state: RunState): string | undefined {
  const [gate] = byUrgency(state.gates);
  const atGate =
    gate && (gate.kind === 'activation' ? 'activation' : `${gate.kind} gate ${head(oneLine(gate.id), 40)}`);
  const need = atGate ?? (state.paused && !isOver(state) ? 'paused' : undefined);
  return need && uiLabel(`Needs a person (${need}): open the User Metadata tab`);
}

const offer = (signal: string, payloads: object[]): string =>
  paragraphs(
    `Under More Actions, send the signal \`${signal}\` with one of these:`,
    fenced(printable(payloads.map((payload) => JSON.stringify(payload)).join('\n'))),
  );

function decisionsFor({ id, kind, actions }: GateStatus): object[] {
  const text = PLACEHOLDERS.json;
  const plain = actions.map((action) => ({ gate: id, action, ...(needsText(kind, action) && { text }) }));
  return kind === 'budget' ? [...plain, { gate: id, action: 'approve', budget: { usd: 100 } }] : plain;
}

/** Anyone can send the `mirror` signal, so the port may be anything. An id may hold brackets, hence the `<>`. */
const pageLink = ({ servedPort }: RunState, fragment: string): string | false =>
  servedPort !== undefined && `[Review it in a browser](<${originAt(Number(servedPort))}/${fragment}>)`;

function gateDetails(state: RunState, gate: GateStatus, bytes: number): string {
  const { text, isWhole } = fitToPane(gate.question, bytes);
  return paragraphs(
    `### ${uiMarkdown(gate.id)} ${gate.kind} gate${gate.commit ? `, for ${gate.commit.slice(0, 8)}` : ''}`,
    fenced(text),
    !isWhole && 'Parts are left out. The query `status`, under Queries, has all of it.',
    pageLink(state, gateLink(state.outline.run, gate)),
    offer('decide', decisionsFor(gate)),
    gate.actions.some((action) => needsText(gate.kind, action)) && TYPING_HINT,
  );
}

function activationDetails(state: RunState, gates: GateStatus[]): string {
  const nodes = gates.map(({ node }) => node ?? '');
  return paragraphs(
    `### ${nodes.length} nodes await activation`,
    fenced(wrapToPane(shortList(nodes))),
    pageLink(state, runLink(state.outline.run)),
    offer('activate', [{ all: true }, { nodes: nodes.slice(0, 1) }]),
    `The first also activates the nodes that are not ready yet. To cut a node, send \`decide\` with:`,
    fenced(printable(JSON.stringify({ node: nodes[0], action: 'cut' }))),
  );
}

/** A wide graph opens hundreds of activation gates at once, so they are shown as one, after the others. */
function gatesDetails(state: RunState, gates: GateStatus[]): string {
  const activations = gates.filter(({ kind }) => kind === 'activation');
  const areGrouped = activations.length > 1;
  const single = byUrgency(gates).filter(({ kind }) => !areGrouped || kind !== 'activation');
  const shown = single.slice(0, GATES_SHOWN);
  const bytes = Math.min(BYTES_SHOWN.question, BYTES_SHOWN.questions / shown.length);
  return paragraphs(
    ...shown.map((gate) => gateDetails(state, gate, bytes)),
    single.length > shown.length && `Not shown: ${plural(single.length - shown.length, 'more open gate')}.`,
    areGrouped && activationDetails(state, activations),
  );
}

/** As code, since the UI leaves no space between the cells of a Markdown table. */
function nodeTable(state: RunState, { nodes, gates }: Status): string {
  const fixesOf = ({ id }: NodeStatus): number => nodeOf(state, id).fixRounds ?? 0;
  const notable = (): Set<NodeStatus> =>
    new Set([...nodes.filter((node) => node.state !== 'done'), ...nodes.filter(fixesOf)].slice(0, NODES_SHOWN));
  const kept = nodes.length > NODES_SHOWN ? notable() : undefined;
  const shown = kept ? nodes.filter((node) => kept.has(node)) : nodes;
  const hasFixes = shown.some(fixesOf);
  const gateKinds = new Map(gates.map(({ node, kind }) => [node, `${kind} gate`]));
  const linesOf = (idLength: number): string[] => {
    const rowOf = (node: NodeStatus): string[] => [
      String(node.phase ?? '-'),
      head(printable(oneLine(node.id)), idLength),
      node.state,
      ...(hasFixes ? [String(fixesOf(node) || '')] : []),
      node.commit?.slice(0, 8) ?? gateKinds.get(node.lands_with ?? node.id) ?? node.step ?? '',
    ];
    const headings = ['PHASE', 'NODE', 'STATE', ...(hasFixes ? ['FIXES'] : []), 'STEP'];
    const rows = [headings, ...shown.map(rowOf)];
    const widths = headings.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
    const padded = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)));
    return padded.map((row) => row.join('  ').trimEnd());
  };
  const lines = linesOf(ID_SHOWN.most);
  return paragraphs(
    fenced((lines.every(({ length }) => length <= PANE_WIDTH) ? lines : linesOf(ID_SHOWN.least)).join('\n')),
    shown.length < nodes.length && `${nodes.length - shown.length} more are not shown.`,
  );
}

/** Workflows know a plan's order, but none of its prose. */
function planInForce({ outline: { strategy, units } }: RunState, since: string): string {
  const planned = units.filter(({ phase }) => phase !== null).sort((a, b) => (a.phase ?? 0) - (b.phase ?? 0));
  const lines = planned.slice(0, NODES_SHOWN).flatMap(({ phase, members, dependsOn }, index) => {
    const after = dependsOn.map((position) => itemAt(units, position).id);
    const ids = members.map(({ id }) => id).join(' with ');
    const line = `- ${oneLine(ids)}${after.length > 0 ? `, after ${oneLine(shortList(after, 6))}` : ''}`;
    return phase === planned[index - 1]?.phase ? line : [`Phase ${phase}`, line];
  });
  const more = planned.length > NODES_SHOWN ? [`and ${planned.length - NODES_SHOWN} more`] : [];
  return paragraphs(
    '### The plan in force',
    `Since ${uiMarkdown(since)}.`,
    fenced(fitToPane([`Strategy: ${strategy}`, ...lines, ...more].join('\n'), BYTES_SHOWN.plan).text),
  );
}

export function runDetails(state: RunState): string {
  const status = statusOf(state);
  const { step, reason, nodes, gates, waits, branch, decisions } = status;
  const { done, total } = progressOf(nodes);
  const cut = nodes.length > total ? `, ${nodes.length - total} cut` : '';
  // The UI says that a signal was sent, but not what came of it.
  const ignored = decisions.at(-1)?.ignored;
  const changedAt = status.plan_changes?.at(-1)?.at;
  return paragraphs(
    `**${HEADLINES[status.state]}.** ${done} of ${plural(total, 'node')} done${cut}, on ${uiMarkdown(branch)}.`,
    changedAt !== undefined && '**The plan has changed.** The one in force is at the end of this pane.',
    step !== null && STEPS[step],
    reason !== null && fenced(wrapToPane(reason)),
    ignored !== undefined && paragraphs('**The last signal had no effect:**', fenced(wrapToPane(ignored))),
    ...waits.map(
      ({ agent, name, reason, until }) =>
        `${name ? uiMarkdown(name) : agent} is held back until ${until}: ${uiMarkdown(reason)}`,
    ),
    gatesDetails(state, gates),
    nodeTable(state, status),
    changedAt !== undefined && planInForce(state, changedAt),
  );
}
