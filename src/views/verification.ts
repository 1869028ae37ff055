import type { Verification, VerifiedCommit } from '../policy/verification';
import { failureText } from '../policy/work/wording';
import { plural, shortList } from '../text/excerpt';
import { inline } from './screen';
import { shortCommit } from './words';

const isUnchecked = ({ ok, passed }: VerifiedCommit): boolean => ok && passed.length === 0;

export const commitLabel = ({ commit, nodes }: Pick<VerifiedCommit, 'commit' | 'nodes'>): string =>
  inline(`${shortCommit(commit)} ${shortList(nodes)}`.trim());

export function verifiedCommitText(verified: VerifiedCommit): string {
  const { ok, passed, failures, excused_checks: excused, flakes } = verified;
  const details = [
    ...(passed.length > 0 ? [`Passed: ${shortList(passed)}`] : []),
    ...flakes.map((name) => `\`${name}\` failed beside other checks, and passed alone.`),
    ...excused.map((name) => `\`${name}\` fails, and did not guard this commit in the run.`),
    ...(verified.excused_edits ?? []).map(
      ({ check, files, count }) =>
        `\`${check}\` changes ${shortList(files, 5, count)} on the base too. That was undone.`,
    ),
    ...failures.map(failureText),
  ];
  const mark = isUnchecked(verified) ? 'unchecked' : ok ? 'ok' : 'FAILED';
  return [`${mark} ${commitLabel(verified)}`, ...details.map((text) => text.replace(/^/gm, '  '))].join('\n');
}

export function verdictText({ run, branch, commits }: Verification, all: boolean): string {
  const [failed, unchecked] = [commits.filter(({ ok }) => !ok), commits.filter(isUnchecked)];
  const every = `\`execgraph verify --all --run ${run}\``;
  if (!all) {
    if (failed.length > 0) return `The tip of ${branch} fails in a fresh clone. ${every} shows where that begins.`;
    const verdict =
      unchecked.length > 0 ? `No check proves the tip of ${branch}.` : `The tip of ${branch} passes in a fresh clone.`;
    return `${verdict} ${every} checks each commit, with its node's own checks.`;
  }
  const of = `of ${plural(commits.length, 'commit')} on ${branch}`;
  if (failed[0]) return `In a fresh clone, ${failed.length} ${of} failed. The first is ${commitLabel(failed[0])}.`;
  const rest = unchecked.length > 0 ? ` No check proves the other ${unchecked.length}.` : '';
  return `In a fresh clone, ${commits.length - unchecked.length} ${of} passed.${rest}`;
}
