// Reviewers' findings: which have evidence, which block, and what became of each.
import { groupBy, unique } from '../../graph/collections';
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
export const samePlace = (a: Citation, b: Citation): boolean => placeOf(a) === placeOf(b);

/** Merges the findings that cite one place into one, which blocks if any of them does. */
export function mergeByPlace(findings: readonly Finding[], reviews: Rules['reviews']): Finding[] {
  const specialists = new Set(reviews.filter(({ kind }) => kind === 'specialist').map(({ name }) => name));
  const places = groupBy(findings.filter(hasEvidence), placeOf);
  return [...places.values()].flatMap((group) => {
    // A generalist's finding in a specialist's field is dropped only if that specialist cited the same place.
    const outranked = ({ field, by }: Finding): boolean =>
      field !== undefined &&
      specialists.has(field) &&
      !by.some((name) => specialists.has(name)) &&
      group.some((other) => other.by.includes(field));
    const counted = group.filter((finding) => !outranked(finding));
    const blocking = counted.filter(isBlocking);
    const deciding = blocking.length > 0 ? blocking : counted;
    const lead = deciding.find(({ basis }) => basis === 'verified') ?? deciding[0];
    const claim = unique(deciding.map((finding) => finding.claim)).join(' / ');
    const by = unique(group.flatMap((finding) => finding.by));
    return lead ? [{ ...lead, claim, by }] : [];
  });
}

const isOverruled = ({ fate }: SettledFinding): boolean => fate.startsWith('overruled');
export const overruledFindings = (work: Work): SettledFinding[] => work.account.findings.filter(isOverruled);

/** The findings of each review's latest verdict, merged, without those that were overruled. */
export function standingFindings(work: Work, reviews: Rules['reviews']): Finding[] {
  const overruled = overruledFindings(work);
  const raisedAgain = (finding: Finding): boolean =>
    overruled.some((old) => samePlace(old, finding) && old.claim.includes(finding.claim));
  const found = work.reviews.flatMap(({ name, verdict }) =>
    reviews.some((review) => review.name === name) ? (verdict?.findings ?? []) : [],
  );
  const fresh = found.filter((finding) => !raisedAgain(finding));
  return [...mergeByPlace(fresh, reviews), ...fresh.filter((finding) => !hasEvidence(finding))];
}

/** Records the current findings in the account. An open one that is no longer reported counts as fixed. */
export function withFindings(work: Work, standing: readonly Finding[]): Work {
  const stands = (old: Finding): boolean => standing.some((now) => samePlace(now, old) && now.claim === old.claim);
  const past = work.account.findings
    .filter((old) => isOverruled(old) || !stands(old))
    .map((old): SettledFinding => (old.fate === 'open' ? { ...old, fate: 'fixed' } : old));
  const present = standing.map((now): SettledFinding => ({ ...now, fate: isBlocking(now) ? 'open' : 'noted' }));
  return withAccount(work, { findings: [...past, ...present] });
}

export const overrule = (work: Work, finding: Finding, by: 'arbiter' | 'person'): Work =>
  withAccount(work, {
    findings: [
      ...work.account.findings.filter((old) => old.fate !== 'open' || !samePlace(old, finding)),
      { ...finding, fate: `overruled_by_${by}` },
    ],
  });
