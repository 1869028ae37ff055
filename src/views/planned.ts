// What `draft` and `refine` show around the analysis.
import type { Graph } from '../graph/model';
import type { KeyChange, NodeChange } from '../policy/planner/changes';
import { rangeText, type Uncovered } from '../policy/planner/citations';
import type { Drafted, Planned, Refined } from '../policy/planner/results';
import { paragraphs, plural, shortList } from '../text/excerpt';
import { planText } from './plan-text';
import { inline, linesOf } from './screen';
import { costText } from './words';

const block = (title: string, lines: string[]): string => (lines.length > 0 ? [title, ...lines].join('\n') : '');

/** Whole, and with every line marked, so that no part of one can pass for other text. */
const commandLines = (owner: string, run: string): string[] => [
  `  ${inline(owner)}`,
  ...linesOf(run).map((line, index) => `    ${index === 0 ? '$' : '>'} ${line}`),
];

const commandsText = ({ commands }: Planned): string =>
  block(
    'Commands that the planner proposes. They will run as you, so read them first:',
    commands.flatMap(({ node, run }, index) =>
      commandLines(node ?? '(whole tree)', run).slice(index > 0 && commands[index - 1]!.node === node ? 1 : 0),
    ),
  );

const assumptionsText = ({ assumptions }: Planned): string =>
  block(
    'Assumptions',
    assumptions.map((one) => `- ${inline(one)}`),
  );

const plannerCost = ({ cost }: Planned): string =>
  cost.calls > 0 ? `The planner made ${plural(cost.calls, 'call')}: ${costText(cost)}.` : 'The planner made no call.';

const MAX_UNCOVERED_LINES = 200;

/** Any of them may be a rule that no agent would hear of. Past the limit, each range still shows its first line. */
function uncoveredText(ranges: Uncovered[]): string[] {
  let room = MAX_UNCOVERED_LINES;
  return ranges.flatMap(({ lines, to }) => {
    const shown = lines.slice(0, Math.max(1, room));
    const next = lines[shown.length];
    room -= shown.length;
    return [
      ...shown.map(({ line, text }) => `  ${line}: ${inline(text)}`),
      ...(next
        ? [`  ${rangeText({ from: next.line, to })}: … ${plural(lines.length - shown.length, 'more line')}`]
        : []),
    ];
  });
}

export function draftedText(drafted: Drafted, graph: Graph, width: number): string {
  const { uncovered, reworded, skipped, commands } = drafted;
  const isProposed = (run: string): boolean => commands.some((one) => one.node === null && one.run === run);
  const others = [
    ...graph.workspace.setup.map(({ run }) => `  setup  ${inline(run)}`),
    ...graph.checks.flatMap(({ name }) => (isProposed(name) ? [] : `  check  ${inline(name)}`)),
  ];
  return paragraphs(
    planText(graph, drafted.analysis, width, drafted.forecast),
    block(`Lines of ${inline(graph.project.source ?? '')} that no node covers`, uncoveredText(uncovered)),
    block(
      'Nodes that will not run',
      skipped.map(({ node, state, lines, text }) => `  ${inline(node)} is ${state}, at ${lines}: ${inline(text)}`),
    ),
    reworded.length > 0 && `Not in the plan's own words, so compare them with it: ${inline(shortList(reworded, 40))}`,
    assumptionsText(drafted),
    block("Commands from the repository's files, or from --check:", others),
    commandsText(drafted),
    plannerCost(drafted),
  );
}

function keyText({ key, added, removed }: KeyChange): string {
  const words =
    key === 'tier' || key === 'estimate'
      ? [...removed, ...added].join(' → ')
      : [...removed.map((one) => `- ${one}`), ...added.map((one) => `+ ${one}`)].join('  ');
  return `  ${key.padEnd(12)}${inline(words)}`;
}

const changeLines = ({ node, keys, reason }: NodeChange): string[] => [
  `${inline(node)}: ${inline(reason ?? 'The planner gave no reason.')}`,
  ...keys.map(keyText),
];

export function refinedText(refined: Refined, graph: Graph, width: number): string {
  const { before, after } = refined.speedup;
  return paragraphs(
    block('Changes', refined.changes.flatMap(changeLines)) || 'No node has changed.',
    planText(graph, refined.analysis, width, refined.forecast),
    assumptionsText(refined),
    commandsText(refined),
    `Speed-up with --parallel: ${before}× before, ${after}× after.\n${plannerCost(refined)}`,
  );
}
