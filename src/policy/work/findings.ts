// Reviewers' findings: which have evidence, which block, and what became of each.
import { groupBy, unique } from '../../graph/collections';
import { plainWording } from '../../text/excerpt';
import type { Finding, SettledFinding } from '../account';
import type { Rules } from '../outline';
import type { Citation, ReviewReport } from '../reports';
import { withAccount, type Work } from './work';

/** The parts of a citation that count: a place that exists, and a command that comes with its output. */
export function evidenceOf({ file, line, command, output }: Citation, linesInFile?: number): Citation | undefined {
  const placeExists = file !== undefined && line !== undefined && line >= 1 && line <= (linesInFile ?? 0);
  const wasRun = Boolean(command?.trim() && output?.trim());
  return placeExists || wasRun ? { ...(placeExists && { file, line }), ...(wasRun && { command, output }) } : undefined;
}

/** Sets the finding's `basis`. A reviewer may state a weaker one than its evidence supports, never a stronger. */
export function markFinding(raw: ReviewReport['findings'][number], review: string, evidence?: Citation): Finding {
  const { severity, claim, field, basis: stated = 'verified', ...cited } = raw;
  const basis = !evidence ? 'assumed' : stated === 'verified' ? 'verified' : 'inferred';
  return { severity, claim, field, basis, by: [review], ...(evidence ?? cited) };
}

export const hasEvidence = ({ basis }: Finding): boolean => basis !== 'assumed';
export const isBlocking = (finding: Finding): boolean => finding.severity === 'blocking' && hasEvidence(finding);

const placeOf = ({ file, line, command }: Citation): string => JSON.stringify(file ? [file, line] : [command]);
const samePlace = (a: Citation, b: Citation): boolean => placeOf(a) === placeOf(b);

/** The same claim about the same place has the same id, whoever makes it. */
export const withId = (finding: Finding, hash: (value: unknown) => string): Finding => ({
  ...finding,
  id: hash([placeOf(finding), plainWording(finding.claim)]),
});

/** Findings in the histories of older releases have no id, and were known by their place alone. */
const identityOf = (finding: Finding): string => finding.id ?? placeOf(finding);
export const sameFinding = (a: Finding, b: Finding): boolean => identityOf(a) === identityOf(b);

/** A generalist's finding in a specialist's field is minor if that specialist saw nothing worse at the same place. */
function weighedBySpecialists(findings: readonly Finding[], reviews: Rules['reviews']): Finding[] {
  const specialists = new Set(reviews.filter(({ kind }) => kind === 'specialist').map(({ name }) => name));
  return findings.map((finding) => {
    const { field, by } = finding;
    if (field === undefined || !specialists.has(field) || by.some((name) => specialists.has(name))) return finding;
    const theirs = findings.filter((other) => other.by.includes(field) && samePlace(other, finding));
    return theirs.length > 0 && !theirs.some(isBlocking) ? { ...finding, severity: 'minor' } : finding;
  });
}

/** A finding that several reviews made counts once, and blocks if it does for any of them. */
export function mergeRepeats(findings: readonly Finding[], reviews: Rules['reviews']): Finding[] {
  const groups = groupBy(weighedBySpecialists(findings.filter(hasEvidence), reviews), identityOf);
  return [...groups.values()].flatMap((group) => {
    const deciding = group.some(isBlocking) ? group.filter(isBlocking) : group;
    const lead = deciding.find(({ basis }) => basis === 'verified') ?? deciding[0];
    if (!lead) return [];
    const claim = lead.id ? lead.claim : unique(deciding.map((finding) => finding.claim)).join(' / ');
    return [{ ...lead, claim, by: unique(group.flatMap((finding) => finding.by)) }];
  });
}

const isOverruled = ({ fate }: SettledFinding): boolean => fate.startsWith('overruled');
export const overruledFindings = (work: Work): SettledFinding[] => work.account.findings.filter(isOverruled);

/** Findings without an id were merged by joining their claims. */
export const wasOverruled = (work: Work, finding: Finding): boolean =>
  overruledFindings(work).some((old) =>
    old.id && finding.id ? old.id === finding.id : samePlace(old, finding) && old.claim.includes(finding.claim),
  );

/** The findings of each review's latest verdict, merged, without those that were overruled. */
export function standingFindings(work: Work, reviews: Rules['reviews']): Finding[] {
  const found = work.reviews.flatMap(({ name, verdict }) =>
    reviews.some((review) => review.name === name) ? (verdict?.findings ?? []) : [],
  );
  const fresh = found.filter((finding) => !wasOverruled(work, finding));
  return [...mergeRepeats(fresh, reviews), ...fresh.filter((finding) => !hasEvidence(finding))];
}

/** Records the current findings in the account. An open one that is no longer reported counts as fixed. */
export function withFindings(work: Work, standing: readonly Finding[]): Work {
  const stands = (old: Finding): boolean =>
    standing.some((now) => sameFinding(now, old) && (now.id !== undefined || now.claim === old.claim));
  const past = work.account.findings
    .filter((old) => isOverruled(old) || !stands(old))
    .map((old): SettledFinding => (old.fate === 'open' ? { ...old, fate: 'fixed' } : old));
  const present = standing.map((now): SettledFinding => ({ ...now, fate: isBlocking(now) ? 'open' : 'noted' }));
  return withAccount(work, { findings: [...past, ...present] });
}

export const overrule = (work: Work, finding: Finding, by: 'arbiter' | 'person'): Work =>
  withAccount(work, {
    findings: [
      ...work.account.findings.filter((old) => old.fate !== 'open' || !sameFinding(old, finding)),
      { ...finding, fate: `overruled_by_${by}` },
    ],
  });
