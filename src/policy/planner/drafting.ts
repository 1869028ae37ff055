// The graph that `draft` makes of a planner's reports, one batch after another.
import { unique } from '../../graph/collections';
import { quote } from '../../graph/problems';
import type { TargetRepo } from '../../import/compile';
import { asProse } from '../../import/imported-graph';
import { slug } from '../../import/prose';
import { proposeCommands } from '../../import/toolchains';
import { GraphFile } from '../../import/write';
import { oneLine, paragraphs } from '../../text/excerpt';
import { titledList } from '../prompts/parts';
import {
  citedRanges,
  citedText,
  excerptOf,
  type LineRange,
  rangeText,
  type Uncovered,
  uncoveredLines,
} from './citations';
import { type Citing, fidelityProblems, isReworded, missingOrder } from './fidelity';
import { type Loaded, loadProposed } from './loading';
import {
  commandsAmong,
  forbiddenKeys,
  type Judged,
  NODE_KEYS,
  nodeProblem,
  type PlanReport,
  type ProposedCommand,
  type ProposedNode,
} from './report';

export interface PlanDocumentText {
  kind: 'document';
  /** From the repository's root. */
  path: string;
  lines: string[];
  hash: string;
}

export type DraftSubject = { kind: 'goal'; goal: string } | PlanDocumentText;

export interface Question {
  question: string;
  /** What the draft takes the answer to be. */
  assumption?: string;
}

export interface Answer {
  question: string;
  answer: string;
}

export interface DraftRequest {
  subject: DraftSubject;
  repo: TargetRepo;
  fileName: string;
  /** From `--check`. They replace the proposed ones. */
  checks: string[];
  answers: Answer[];
}

export interface Draft extends Loaded {
  reports: PlanReport[];
  /** The whole-tree checks that the planner added. */
  checks: string[];
}

const nodesOf = (reports: PlanReport[]): Map<string, ProposedNode> =>
  new Map(reports.flatMap(({ nodes }) => Object.entries(nodes)));

export const questionsIn = (reports: PlanReport[]): Question[] =>
  reports.flatMap(({ questions = [] }) => questions.map((one) => (typeof one === 'string' ? { question: one } : one)));

/** The questions that nobody answered count too. */
export function assumptionsIn(reports: PlanReport[], answers: Answer[] = []): string[] {
  const open = questionsIn(reports).filter(({ question }) => !answers.some((one) => one.question === question));
  return unique([
    ...open.map(({ question, assumption }) => `${question} ${assumption ? `Assumed: ${assumption}` : 'Left open.'}`),
    ...reports.flatMap(({ assumptions = [] }) => assumptions),
  ]);
}

const rangesOf = ({ source = '' }: ProposedNode, { lines }: PlanDocumentText): LineRange[] =>
  citedRanges(source, lines) ?? [];

const citingIn = (reports: PlanReport[], plan: PlanDocumentText): Citing[] =>
  [...nodesOf(reports)].map(([id, node]) => ({ id, node, ranges: rangesOf(node, plan) }));

function ruleProblems(node: ProposedNode, subject: DraftSubject): string[] {
  const problems = forbiddenKeys(node).map((key) => `${quote(key)} is not a key that you may set.`);
  if (node.require_human_activation === false)
    problems.push('only a person may turn off require_human_activation. Leave the key out.');
  if (subject.kind === 'goal' && (node.state ?? 'planned') !== 'planned')
    problems.push('a node for a goal is work that is left to do, so it has no state.');
  if (subject.kind === 'document' && rangesOf(node, subject).length === 0) {
    problems.push(
      `its source must give the lines of the plan that state this task, such as "12-20" or "12-20, 31", between 1 and ${subject.lines.length}. If no line does, leave the node out: no task may be added.`,
    );
  }
  return problems;
}

/** The plan's own words go to the agent, whatever the planner made of them. */
function citing(node: ProposedNode, plan: PlanDocumentText): ProposedNode {
  const ranges = rangesOf(node, plan);
  const quoted = `The plan says:\n\n${citedText(ranges, plan.lines).trimEnd()}`;
  return {
    ...node,
    source: `${plan.path}:${ranges.map(rangeText).join(',')}`,
    context_packet: paragraphs(quoted, node.context_packet && `The planner adds:\n\n${node.context_packet}`),
  };
}

/** A plan's nodes are in the order of its lines. JSON can't be trusted with that: it puts ids that are numbers first. */
function writtenNodes(reports: PlanReport[], subject: DraftSubject): [string, ProposedNode][] {
  const nodes = [...nodesOf(reports)];
  if (subject.kind === 'goal') return nodes;
  const start = (node: ProposedNode): number => rangesOf(node, subject)[0]!.from;
  return nodes.sort(([, a], [, b]) => start(a) - start(b)).map(([id, node]) => [id, citing(node, subject)]);
}

function valuesOf({ reason, state, ...node }: ProposedNode): Record<string, unknown> {
  const values: ProposedNode = { ...node, state: state === 'planned' ? undefined : state };
  for (const key of ['context_packet', 'execution_contract'] as const) values[key] &&= asProse(values[key].trim());
  // `required_checks: []` says that a node goes unchecked on purpose, which is for a person to say.
  if (!node.verification?.required_checks?.length) delete values.verification;
  return Object.fromEntries(NODE_KEYS.map((key) => [key, values[key]]));
}

function projectOf(reports: PlanReport[], { subject, repo, answers }: DraftRequest): Record<string, unknown> {
  const { id = '', outcome, context } = reports.find((report) => report.project)?.project ?? {};
  const decided = answers.map(({ question, answer }) => `${question} ${answer}`);
  const notes = paragraphs(
    context && `From the planner:\n${context}`,
    titledList('The person has answered:', decided),
    titledList('The plan rests on these assumptions:', assumptionsIn(reports, answers)),
  );
  return {
    id: slug(id) || slug(repo.name) || 'plan',
    ...(subject.kind === 'goal'
      ? { outcome: subject.goal }
      : { outcome, source: subject.path, source_hash: subject.hash }),
    context: notes,
  };
}

function graphText(reports: PlanReport[], request: DraftRequest): Pick<Draft, 'text' | 'checks'> {
  const { subject, repo } = request;
  const nodes = writtenNodes(reports, subject);
  const file = new GraphFile([
    `Drafted by a planner from ${subject.kind === 'goal' ? 'a goal' : subject.path}.`,
    'Review it, above all its commands, then use `execgraph run`.',
  ]);
  file.section('project', projectOf(reports, request), { context: 'Every agent gets this.' });
  const scope = "A planner's file lists are forecasts: a write outside them lands, and is listed in the report.";
  file.policy({ scope: 'report' }, { scope });
  const planned = nodes.flatMap(([, { state, files = [] }]) => (state === 'cut' ? [] : files));
  const proposals = proposeCommands(repo.repoFiles, planned);
  const checks = unique(reports.flatMap((report) => report.whole_tree_checks ?? [])).filter(
    (check) => ![...request.checks, ...proposals.checks].includes(check),
  );
  file.proposals(proposals, checks.length > 0 ? [...proposals.checks, ...checks] : request.checks);
  file.nodes(
    nodes.map(([id, node]) => ({ id, values: valuesOf(node), comment: node.reason && oneLine(node.reason) })),
    true,
  );
  return { text: file.toString(), checks };
}

/**
 * A report's nodes are added to those of the `earlier` ones, and replace any with the same id. On the first try, a
 * report also goes back for what would later only be pointed out.
 */
export function applyDraft(
  earlier: PlanReport[],
  report: PlanReport,
  request: DraftRequest,
  isFirstTry = false,
): Judged<Draft> {
  const { subject } = request;
  const known = nodesOf(earlier);
  const problems = Object.entries(report.nodes).flatMap(([id, node]) =>
    ruleProblems(node, subject).map((problem) => nodeProblem(id, problem)),
  );
  if ((report.more || known.size === 0) && Object.keys(report.nodes).every((id) => known.has(id)))
    problems.push('The report has no new node. Give at least one, or the status BLOCKED with a summary of why.');
  if (request.checks.length > 0 && report.whole_tree_checks?.some((check) => !request.checks.includes(check)))
    problems.push('The person has chosen the whole-tree checks, so leave out whole_tree_checks.');
  const reports = [...earlier, report];
  const isNew = (id: string): boolean => Object.hasOwn(report.nodes, id);
  const untrue =
    subject.kind === 'goal' ? [] : fidelityProblems(citingIn(reports, subject), isNew, subject.lines, isFirstTry);
  if (problems.length > 0) return { kind: 'invalid', problems: [...problems, ...untrue] };
  const { text, checks } = graphText(reports, request);
  const loaded = loadProposed(text, request.fileName);
  if (loaded.kind === 'invalid') return { kind: 'invalid', problems: [...loaded.problems, ...untrue] };
  if (untrue.length > 0) return { kind: 'invalid', problems: untrue };
  const { graph, warnings } = loaded.value;
  const unordered = subject.kind === 'goal' ? [] : missingOrder(citingIn(reports, subject), graph, subject.lines);
  return { kind: 'valid', value: { ...loaded.value, warnings: [...warnings, ...unordered], reports, checks } };
}

export const commandsOf = ({ reports, checks }: Draft): ProposedCommand[] => [
  ...commandsAmong(null, checks),
  ...[...nodesOf(reports)].flatMap(([id, { verification }]) => commandsAmong(id, verification?.required_checks)),
];

export interface Coverage {
  uncovered: Uncovered[];
  /** The nodes of which neither the title nor the goal is in the lines that they cite. */
  reworded: string[];
  /** The nodes that no run will work on. `text` is the start of the first of their `lines`. */
  skipped: { node: string; state: 'done' | 'cut'; lines: string; text: string }[];
}

export function coverageOf({ reports }: Draft, subject: DraftSubject): Coverage {
  if (subject.kind === 'goal') return { uncovered: [], reworded: [], skipped: [] };
  const nodes = citingIn(reports, subject).sort((a, b) => a.ranges[0]!.from - b.ranges[0]!.from);
  const skipped = nodes.flatMap(({ id, node: { state }, ranges }): Coverage['skipped'] => {
    if (state !== 'done' && state !== 'cut') return [];
    const [first = ''] = citedText(ranges, subject.lines).trim().split('\n');
    return [{ node: id, state, lines: ranges.map(rangeText).join(', '), text: excerptOf(first) }];
  });
  return {
    uncovered: uncoveredLines(
      nodes.flatMap(({ ranges }) => ranges),
      subject.lines,
    ),
    reworded: nodes.filter((one) => isReworded(one, subject.lines)).map(({ id }) => id),
    skipped,
  };
}
