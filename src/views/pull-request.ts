// A pull request in `status` and `watch`.
import type { PullStatus } from '../policy/status';

/** Lines that each stand alone, so that `watch` can print those that are new. */
export function pullRemarks(pull: PullStatus | undefined): string[] {
  if (!pull) return [];
  const { url, state, draft, following, ended, problem, notes, proposals } = pull;
  const standing = `The pull request is ${state === 'open' && draft ? 'a draft' : state}${following ? ', and is being followed' : ''}: ${url}`;
  const underWay = following ? proposals.filter((one) => one.state === 'started' || one.state === 'approved') : [];
  return [
    url === null ? (following ? 'A pull request is opened once the run is done.' : '') : standing,
    ended && ended.as !== 'opened' ? ended.reason : '',
    ...underWay.map(({ id, title, run }) => `${id} ${run === null ? 'is approved' : `is in the run ${run}`}: ${title}`),
    ...notes,
    problem ?? '',
  ].filter(Boolean);
}
