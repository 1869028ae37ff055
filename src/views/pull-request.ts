// A pull request in `status` and `watch`.
import type { PullResult } from '../policy/pull/result';
import type { PullStatus } from '../policy/status';
import { paragraphs } from '../text/excerpt';
import { shortCommit } from './words';

/** Lines that each stand alone, so that `watch` can print those that are new. */
export function pullRemarks(pull: PullStatus | undefined): string[] {
  if (!pull) return [];
  const { url, state, draft, following, ended, problem, notes, proposals } = pull;
  const standing = `The pull request is ${state === 'open' && draft ? 'a draft' : state}${following && !pull.only_opening ? ', and is being followed' : ''}: ${url}`;
  const underWay = following ? proposals.filter((one) => one.state === 'started' || one.state === 'approved') : [];
  return [
    url === null ? (following ? 'A pull request is opened once the run is done.' : '') : standing,
    ended && ended.as !== 'opened' ? ended.reason : '',
    ...underWay.map(({ id, title, run }) => `${id} ${run === null ? 'is approved' : `is in the run ${run}`}: ${title}`),
    ...notes,
    problem ?? '',
  ].filter(Boolean);
}

export function pullResultText(result: PullResult): string {
  const { remote, head, base, tip, url, state, title, body, draft, created, pushed, run } = result;
  const what = `${draft ? 'a draft' : 'a pull request'} into ${base}`;
  const push = `${shortCommit(tip)} to ${head} on ${remote}`;
  if (state === 'merged' || state === 'closed')
    return `The pull request of ${run} was ${state}, and there is nothing new for another: ${url}`;
  if (!result.dry_run)
    return [pushed && `Pushed ${push}.`, created ? `Opened ${what}: ${url}` : `The pull request is up to date: ${url}`]
      .filter(Boolean)
      .join('\n');
  const lines = [pushed && `Would push ${push}.`, created ? `Would open ${what}.` : `Would update ${url}`];
  return paragraphs(lines.filter(Boolean).join('\n'), `Title: ${title}`, body);
}
