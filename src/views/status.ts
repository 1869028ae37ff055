import type { Forecast } from '../policy/forecast';
import { hasEnded, type Stall, type Status, type Wait } from '../policy/status';
import { head, oneLine, shortList } from '../text/excerpt';
import { restText } from './forecast';
import { commandLines, gatesLines } from './gates';
import { type CheckoutFacts, nextSteps } from './next';
import { pullRemarks } from './pull-request';
import { inline, linesOf, PLAIN, type Screen, spaced, wrap } from './screen';
import { runStateText } from './states';
import { type NodeDetails, tableLines } from './table';
import { costText, dateText, dollarsText, elapsedText, progressOf, runTime, shortCommit, tokensText } from './words';

interface StatusOptions extends CheckoutFacts {
  screen?: Screen;
  forecast?: Forecast | null;
  /** With the runs that it goes on from. */
  totalCost?: Status['cost'];
  now?: number;
  workerUp?: boolean;
  stalls?: Stall[];
  titles?: NodeDetails['titles'];
}

export const NO_WORKER = 'No worker is up: this is the last recorded state. `execgraph watch` starts one.';

const BAR_WIDTH = 20;
const ADDING = ['followup', 'final_fix'];

const STEPS: Record<NonNullable<Status['step']>, string> = {
  base: 'Checking the base before any agent starts.',
  final: 'Checking the whole change at the end.',
};

export function headlines(status: Status, now: number, screen: Screen): string[] {
  const { colors, width } = screen;
  const { done, total } = progressOf(status.nodes);
  const filled = total === 0 ? BAR_WIDTH : Math.floor((BAR_WIDTH * done) / total);
  const bar = width === Infinity ? '' : colors.green('█'.repeat(filled)) + colors.dim('░'.repeat(BAR_WIDTH - filled));
  const { usd, tokens } = status.budget;
  const caps = [usd !== undefined && dollarsText(usd), tokens !== undefined && tokensText(tokens)].filter(Boolean);
  const budget = caps.length > 0 ? colors.dim(`budget ${caps.join(', ')}`) : '';
  const branch = colors.dim(inline(status.branch));
  return [
    [colors.bold(status.run), runStateText(status.state, screen), status.strategy, branch, budget],
    [bar, `${done}/${total} done`, elapsedText(runTime(status, now)), costText(status.cost)],
  ].flatMap((parts) => wrap(parts.filter(Boolean).join('  '), width));
}

const waitSentence = ({ agent, name = agent, reason, until, fallback }: Wait, now: number): string =>
  `${name} is held back until ${dateText(Date.parse(until))} (in ${elapsedText(Date.parse(until) - now)}): ${reason}` +
  (fallback ? `. Its fallback is ${fallback}.` : '');

/** What the table of nodes does not show: the run's own step, waits and warnings. */
export function remarksOf(status: Status, now: number): string[] {
  const { step, reason, waits, excused_checks: knownFailing, kept_workspaces: kept = [] } = status;
  const refusal = status.decisions.findLast(({ action }) => action === 'replan')?.ignored;
  const unadded = status.decisions.filter(({ action, nodes, ignored }) => ignored && nodes && ADDING.includes(action));
  const undelegated = status.nodes.filter((node) => node.delegation_failed).map(({ id }) => id);
  return [
    step ? STEPS[step] : '',
    reason ?? '',
    refusal ? `The last replan had no effect. ${refusal}` : '',
    ...unadded.map(({ ignored = '' }) => ignored),
    ...kept.map((folder) => `Kept, since it may hold work that is in no commit: ${folder}`),
    ...(status.side_work ?? []).map(
      (ref) =>
        `Kept, since an agent stashed it, left it on another branch or wrote it in a file that never lands: ${ref}`,
    ),
    ...status.nodes.flatMap(({ id, attached, lands_with }) =>
      attached && !lands_with && !hasEnded(status)
        ? `${attached.by ?? 'A person'} is attached to ${id}, whose gate waits until they leave.`
        : [],
    ),
    ...waits.map((wait) => waitSentence(wait, now)),
    knownFailing.length > 0 && !status.gates.some(({ kind }) => kind === 'base')
      ? `Failing since the base, so not guarding landings: ${shortList(knownFailing)}`
      : '',
    status.failing_checks ? `A person let it finish with these failing: ${shortList(status.failing_checks)}` : '',
    ...(status.excused_edits ?? []).map(
      ({ check, files, count }) =>
        `\`${check}\` changes ${shortList(files, 5, count)} on the base too. That is undone after it, and excused.`,
    ),
    undelegated.length > 0
      ? `Delegation failed, so the last attempt was made on the top tier: ${shortList(undelegated)}`
      : '',
    ...(status.messages ?? []).map(
      ({ node, text }) => `${node === null ? 'Told to all' : `Told to ${node}`}: ${head(oneLine(text), 200)}`,
    ),
    ...pullRemarks(status.pull_request),
  ].filter(Boolean);
}

export const remarkLines = (remarks: string[], { width }: Screen): string[] =>
  remarks.flatMap(linesOf).flatMap((line) => wrap(line, width));

export function statusText(status: Status, options: StatusOptions = {}): string {
  const { screen = PLAIN, now = Date.now(), workerUp, branchLags, stalls = [], titles } = options;
  const remarks = [...remarksOf(status, now), ...stalls.map(({ reason }) => reason)];
  if (options.forecast) remarks.unshift(restText(options.forecast));
  if (options.totalCost?.calls && options.totalCost.calls > status.cost.calls)
    remarks.push(`With the runs that it goes on from: ${costText(options.totalCost)}.`);
  if (branchLags) {
    const tip = shortCommit(status.tip);
    remarks.push(
      `${status.branch} lags the run's tip, ${tip}: it was checked out, moved or deleted. ` +
        `\`git merge ${tip}\` brings in what has landed.`,
    );
  }
  if (workerUp === false && !stalls.some(({ kind }) => kind === 'elsewhere' || kind === 'service'))
    remarks.push(
      hasEnded(status) && !status.pull_request?.following ? 'No worker is up; an ended run needs none.' : NO_WORKER,
    );
  const next = nextSteps(status, options).flatMap(({ purpose, commands }) => [
    ...wrap(inline(purpose), screen.width),
    ...commandLines(commands, screen),
  ]);
  return spaced(
    headlines(status, now, screen),
    tableLines(status, status.nodes, now, screen, { titles }),
    remarkLines(remarks, screen),
    gatesLines(status.gates, screen),
    next,
  ).join('\n');
}
