// The body of the report: what each node did and what proves it, who decided what, the audit and the cost.
import { groupBy } from '../../graph/collections';
import { callerOf, type SettledFinding } from '../../policy/account';
import type { Audit } from '../../policy/audit';
import { nodeOfGate } from '../../policy/deviations';
import type { AuditPeriod } from '../../policy/line-of-work';
import { markdownText } from '../../text/escape';
import { plural, shortList } from '../../text/excerpt';
import { activeTime, costCell, costText, dollarsText, elapsedText, runTime, shortCommit, tokensText } from '../words';
import { findingMarkdown } from './attention';
import {
  citationMarkdown,
  code,
  listBlock,
  paragraph,
  type Section,
  signature,
  subject,
  table,
  utcText,
} from './markup';
import type { AccountJson, CallJson, Report, ReportNode } from './model';

const MAX_NAMED = 20;

export const FATES: Record<SettledFinding['fate'], string> = {
  open: 'Standing',
  fixed: 'Found and fixed',
  noted: 'Noted',
  overruled_by_arbiter: 'Overruled by the arbiter',
  overruled_by_person: 'Overruled by a person',
};

const WHY_REPLACED: Partial<Record<CallJson['ending'], string>> = {
  limit: 'met a limit',
  outage: 'met an outage',
  no_credit: 'had no credit',
  interrupted: 'stopped by a person',
};

function callerText(call: CallJson): string {
  const remarks = [call.fallback_for && `for ${call.fallback_for}`, WHY_REPLACED[call.ending]].filter(Boolean);
  return [callerOf(call), ...remarks].join(', ');
}

/** Who did what, where that is not simply the agent that the plan gave each role. */
export function agentSentences(calls: CallJson[]): string[] {
  if (!calls.some((call) => call.fallback_for || call.ending === 'interrupted')) return [];
  const byJob = groupBy(calls, ({ role, review }) =>
    role === 'review' ? `The ${review} review` : role === 'implement' ? 'Implemented' : 'Arbitrated',
  );
  return [...byJob].map(([job, some]) => {
    const turns = some.map(callerText).filter((text, index, all) => text !== all[index - 1]);
    return `${job} by ${turns.join('; then ')}`;
  });
}

function evidenceItems({
  summary,
  answers,
  checks,
  reviews,
  findings,
  fixes = [],
  notes,
  calls,
}: AccountJson): string[] {
  return [
    ...agentSentences(calls).map(markdownText),
    ...(summary.trim() ? [`Reported: ${markdownText(summary)}`] : []),
    ...answers.map(({ question, answer, evidence }) => {
      const found =
        answer === null ? '**Unanswered.**' : `**Answer:** ${markdownText(answer)}${citationMarkdown(evidence)}`;
      return `Asked: ${markdownText(question)} ${found}`;
    }),
    ...(checks.length > 0 ? [`Checks passed: ${checks.map(code).join(', ')}`] : []),
    ...(reviews.length > 0 ? [`Reviews approved: ${markdownText(reviews.join(', '))}`] : []),
    ...fixes.map((why) => `A fix round, for ${markdownText(why)}`),
    ...findings.map((finding) => `${FATES[finding.fate]}: ${findingMarkdown(finding)}`),
    ...notes.map((note) => `Note: ${markdownText(note)}`),
  ];
}

function nodeItem({ id, title, goal, commit, lands_with, evidence }: ReportNode): string[] {
  const shared = lands_with ? [`Worked and landed with ${subject(lands_with)}`] : [];
  const items = evidence ? evidenceItems(evidence) : shared;
  const heading = `${subject(id)}${commit ? ` ${shortCommit(commit)}` : ''}: ${markdownText(title ?? goal)}`;
  return items.length > 0 ? [[heading, ...items].join('\n  - ')] : [];
}

function nodeRow(node: ReportNode, end: number): string[] {
  const { id, state, commit, spans, evidence, cost } = node;
  const worked = spans.length > 0;
  const remark = worked ? (commit ? '' : ', no change') : ' before this run';
  return [
    markdownText(id),
    state === 'done' ? `done${remark}` : state,
    shortCommit(commit ?? ''),
    evidence ? String(evidence.fix_rounds) : '',
    worked ? elapsedText(activeTime(node, end)) : '',
    costCell(cost),
  ];
}

function decisionItems({ decisions }: Report): string[] {
  return decisions
    .filter(({ action, ignored }) => action !== 'activate' && action !== 'detach' && !ignored)
    .map((receipt) => {
      const { action, gate, kind, nodes, commit, question, text, all } = receipt;
      const place = gate && kind ? ` at the ${kind} gate ${code(gate)}` : '';
      const asked = question ? `, which asked “${markdownText(question)}”` : '';
      const details = `${commit ? `, for ${shortCommit(commit)}` : ''}${asked}${text ? `: “${markdownText(text)}”` : ''}`;
      if (all) return `${subject(null)}: tell all${details}${signature(receipt)}`;
      return `${subject(nodeOfGate(gate) ?? nodes?.join(', ') ?? null)}: ${markdownText(action)}${place}${details}${signature(receipt)}`;
    });
}

function periodBlocks(audit: Audit, lead: string): Section['blocks'] {
  const { strategy, authority, peak, work_ms, elapsed_ms, overlaps, differences } = audit;
  const named = overlaps.map((pair) => pair.join(' with '));
  const pairs = markdownText(shortList(named, MAX_NAMED));
  const seen =
    peak > 1
      ? `Up to ${peak} nodes were active at once: ${elapsedText(work_ms)} of work took ${elapsedText(elapsed_ms)}. Overlapped: ${pairs}.`
      : 'No two nodes were active at once.';
  const explained = differences.map(
    ({ nodes, explanation }) => `${subject(shortList(nodes, MAX_NAMED))}: ${markdownText(explanation)}`,
  );
  return [
    paragraph(`${lead} recorded strategy is ${strategy}. ${markdownText(authority)}`),
    paragraph(seen),
    explained.length > 0 ? listBlock(explained) : paragraph('Nothing differs from the record.'),
  ];
}

/** Periods in which nothing overlapped, and nothing needs explaining, would only repeat each other. */
function auditSection({ audit }: Report): Section {
  const telling = audit.periods.filter(({ peak, differences }) => peak > 1 || differences.length > 0);
  if (audit.periods.length === 1 || telling.length === 0)
    return { title: '## Audit', blocks: periodBlocks(audit, 'The') };
  const lead = ({ run, from }: AuditPeriod): string => `For ${code(run)} from ${utcText(from)}, the`;
  const rest = telling.length < audit.periods.length ? 'At all other times, no two nodes were active at once.' : '';
  return { title: '## Audit', blocks: [...telling.flatMap((one) => periodBlocks(one, lead(one))), paragraph(rest)] };
}

function runsSection({ runs, as_of }: Report): Section {
  const rows = runs.map((one) => [
    markdownText(one.run),
    one.started_by === 'from' ? 'run --from' : one.started_by,
    one.state,
    shortCommit(one.tip),
    elapsedText(runTime(one, Date.parse(as_of))),
    costCell(one.cost),
  ]);
  return {
    title: '## Runs',
    blocks: [table(['Run', 'Started by', 'State', 'Tip', 'Time', 'Cost'], rows.length > 1 ? rows : [])],
  };
}

function totalOf(calls: AccountJson['calls'], figure: 'usd' | 'tokens', inWords: (sum: number) => string): string {
  const known = calls.flatMap((call) => call[figure] ?? []);
  if (known.length === 0) return 'unknown';
  return `${known.length < calls.length ? 'at least ' : ''}${inWords(known.reduce((sum, part) => sum + part))}`;
}

function costSection({ nodes, final, cost, other_calls }: Report): Section {
  const own = [...nodes.map(({ evidence }) => evidence), final].flatMap((evidence) => evidence?.calls ?? []);
  const calls = [...own, ...other_calls];
  const groups = groupBy(calls, (call) => `${call.role} ${callerOf(call)}`);
  const rows = [...groups.values()].map((some) => {
    const first = some[0]!;
    const totals = [totalOf(some, 'tokens', tokensText), totalOf(some, 'usd', dollarsText)];
    return [first.role, markdownText(callerOf(first)), String(some.length), ...totals];
  });
  // A call is counted when it ends, so one that is under way or was stopped is not.
  const none = nodes.some(({ state, spans }) => state !== 'done' && spans.length > 0)
    ? 'No agent call ran to its end.'
    : 'No agent was called.';
  const sum = cost.calls === 0 ? none : `${plural(cost.calls, 'agent call')} in all: ${costText(cost)}.`;
  return { title: '## Cost', blocks: [paragraph(sum), table(['Role', 'Agent', 'Calls', 'Usage', 'Cost'], rows)] };
}

export const closingSections = (report: Report): Section[] => [
  { title: '## Decisions', blocks: [listBlock(decisionItems(report))] },
  runsSection(report),
  auditSection(report),
  costSection(report),
];

export function evidenceSections(report: Report): Section[] {
  const { nodes, final, as_of } = report;
  const rows = nodes.map((node) => nodeRow(node, Date.parse(as_of)));
  return [
    {
      title: '## Nodes',
      blocks: [
        table(['Node', 'State', 'Commit', 'Fix rounds', 'Time', 'Cost'], rows),
        listBlock(nodes.flatMap(nodeItem)),
      ],
    },
    { title: '## The whole change', blocks: [listBlock(final ? evidenceItems(final) : [])] },
    ...closingSections(report),
  ];
}
