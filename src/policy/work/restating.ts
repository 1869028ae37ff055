// What a node's account says after each of the implementer's reports. Reviewers, dependents and the report read it as
// the present facts, so a report on the whole work replaces the one before it.
import { type Account, type Handover, pastAssumptionsOf } from '../account';
import { itemAt } from '../outline';
import type { ImplementReport } from '../reports';
import { type Task, union, type Work } from './work';

type Report = Pick<ImplementReport, 'status' | 'summary' | 'concerns' | 'assumptions'>;

type Statement = Omit<Handover, 'guidance'> & Pick<Account, 'pastAssumptions'>;

const OUTDATED = 'From before a later change, which the implementer did not describe: ';

export const claimsComplete = ({ status }: Pick<Report, 'status'>): boolean =>
  status === 'DONE' || status === 'DONE_WITH_CONCERNS' || status === 'NO_CHANGE';

/** A message for unfinished work would not describe the commit. An agent may copy our trailer from `git log`. */
export const proposalIn = (report: Pick<ImplementReport, 'status' | 'commit_message'>): string | undefined =>
  (claimsComplete(report) && report.commit_message?.replace(/^Execgraph-Node:.*\n?/gim, '').trim()) || undefined;

/** The report must list these whether or not the agent does. */
export const questionsLeftToAgent = ({ guidance = [] }: Account): string[] =>
  guidance.flatMap((one) =>
    one.kind === 'unanswered' ? `Left to the agent, as nobody was there to ask: ${one.question}` : [],
  );

function concernsIn({ status, summary, concerns }: Report): string[] {
  const onlyInSummary = status === 'DONE_WITH_CONCERNS' && concerns.length === 0;
  return onlyInSummary ? [summary || 'It had concerns, but named none.'] : concerns;
}

export function afterStatement({ unit, rules }: Task, work: Work, report: Report): Statement {
  const { account, finished, member } = work;
  const added = {
    summary: account.summary,
    concerns: union(account.concerns, concernsIn(report)),
    assumptions: union(account.assumptions, report.assumptions),
  };
  if (!claimsComplete(report)) return added;
  if (!report.summary.trim()) {
    const isOutdated = work.roundChangedFiles && (finished || member === 0) && account.summary !== '';
    return isOutdated && !account.summary.startsWith(OUTDATED)
      ? { ...added, summary: OUTDATED + added.summary }
      : added;
  }
  // Until the last of several tied tasks is done, each report is about its own task alone.
  const isPart = unit.members.length > 1 && !finished;
  const summary = isPart ? `${itemAt(unit.members, member).id}: ${report.summary}` : report.summary;
  if (isPart && member > 0) return { ...added, summary: [account.summary, summary].filter(Boolean).join('\n') };
  const assumptions = union(questionsLeftToAgent(account), report.assumptions);
  const earlier = [account.pastAssumptions, rules.unattended ? account.assumptions : []];
  return {
    summary,
    concerns: concernsIn(report),
    assumptions,
    pastAssumptions: pastAssumptionsOf(earlier, assumptions),
  };
}
