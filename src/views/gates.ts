import type { GateKind, GateStatus } from '../policy/status';
import { shellWord } from '../text/escape';
import { plural, shortList } from '../text/excerpt';
import { inline, linesOf, PLAIN, type Screen, spaced, wrap } from './screen';

const MEANINGS: Record<GateKind, string> = {
  activation: 'is ready to start',
  question: 'has a question',
  scope: 'has a change that needs approval',
  dispute: 'has a disputed finding',
  manual: 'needs a manual check',
  dependency: 'depends on a node that was cut',
  blocked: 'is blocked',
  planning: 'conflicts with the plan',
  base: 'has checks that fail on its base',
  budget: 'has reached its budget',
  final: 'did not pass at the end',
  proposal: 'calls for more work',
};

export const gateSentence = ({ node, kind }: Pick<GateStatus, 'node' | 'kind'>): string =>
  `${node ?? (kind === 'proposal' ? 'The pull request' : 'The run')} ${MEANINGS[kind]}`;

export const heading = (text: string, { colors }: Screen): string => colors.yellow(colors.bold(`? ${text}`));

export const gateHeading = (gate: GateStatus, screen: Screen): string =>
  `${heading(inline(gateSentence(gate)), screen)} ${screen.colors.dim(`(${gate.kind} gate ${inline(gate.id)})`)}`;

/** The question and, where a person may have to lend a hand, how they can. */
export const gateText = ({ question, kind, node }: GateStatus): string =>
  kind === 'blocked' && node !== null
    ? `${question}\nTo work in its workspace, with its agent or in a shell: execgraph attach ${shellWord(node)}`
    : question;

/** A path that is wider than the screen stays whole, so that it can be copied. */
const questionLines = (gate: GateStatus, { width }: Screen): string[] =>
  linesOf(gateText(gate)).flatMap((line) => wrap(line, width, '  ', { hard: false }));

/** Never wrapped or cut, so that they can be pasted. */
export const commandLines = (commands: string[], { colors }: Screen): string[] =>
  commands.map((command) => `    ${colors.cyan(linesOf(command).join(' '))}`);

const gateLines = (gate: GateStatus, screen: Screen): string[] => [
  ...wrap(gateHeading(gate, screen), screen.width),
  ...questionLines(gate, screen),
  ...commandLines(gate.commands, screen),
];

/** A wide graph opens hundreds of activation gates at once, so they are shown as one. */
function activationLines(gates: GateStatus[], screen: Screen): string[] {
  const { colors, width } = screen;
  const [first] = gates;
  if (!first) return [];
  if (gates.length === 1) return [...wrap(gateHeading(first, screen), width), ...commandLines(first.commands, screen)];
  const ids = gates.map(({ node }) => node ?? '');
  const [one = ''] = first.commands;
  const all = `execgraph activate --all${/ --run \S+/.exec(one)?.[0] ?? ''}`;
  return [
    `${heading(`${plural(gates.length, 'node')} are ready to start`, screen)} ${colors.dim('(activation gates)')}`,
    ...wrap(inline(shortList(ids, 30)), width, '  '),
    ...commandLines([one, all], screen),
  ];
}

export function gatesLines(gates: GateStatus[], screen: Screen): string[] {
  const activations = gates.filter(({ kind }) => kind === 'activation');
  const others = gates.filter(({ kind }) => kind !== 'activation');
  return spaced(...others.map((gate) => gateLines(gate, screen)), activationLines(activations, screen));
}

/** Open gates, each with its question and the commands that answer it. */
export const gatesText = (gates: GateStatus[]): string => gatesLines(gates, PLAIN).join('\n');
