// Giving a unit's commit the message that its graph asks for.
import type { Graph, GraphNode } from '../graph/model';
import { chosenMessageOf, commitMessageOf } from '../policy/commit-message';
import { addTrailers } from '../text/trailers';
import { commitTree, readCommit } from './commits';
import { gitIn, type RunRefs } from './git';
import { withoutNodeTrailers, withTrailers } from './trailers';

/** All that a message is made from. */
export interface MessageSource {
  members: readonly GraphNode[];
  commits: Graph['commits'];
  /** By the implementer. */
  proposed?: string;
}

const idsOf = ({ members }: MessageSource): string[] => members.map(({ id }) => id);

/** In the committer's name, as `git commit --signoff` does it. */
async function signedOff(refs: RunRefs, { commits }: MessageSource, message: string): Promise<string> {
  if (!commits?.signoff) return message;
  const identity = await gitIn(refs, ['var', 'GIT_COMMITTER_IDENT']);
  return addTrailers(message, [`Signed-off-by: ${identity.replace(/ \d+ [+-]\d+$/, '')}`]);
}

export const newMessage = (refs: RunRefs, source: MessageSource): Promise<string> =>
  signedOff(refs, source, commitMessageOf(source.members, source.proposed));

/** The message that a commit should have, if it has another. Where nobody chose one, its own words stand. */
export async function correctedMessage(
  refs: RunRefs,
  commit: string,
  source: MessageSource,
): Promise<string | undefined> {
  const chosen = chosenMessageOf(source.members, source.proposed);
  if (chosen === undefined && !source.commits?.signoff) return undefined;
  const { message } = await readCommit(refs, commit);
  const wanted = await signedOff(refs, source, chosen ?? withoutNodeTrailers(message));
  return withTrailers(wanted, idsOf(source)) === message ? undefined : wanted;
}

/** The same change with the right message: the commit itself, if it has that. */
export async function reword(refs: RunRefs, commit: string, source: MessageSource): Promise<string> {
  const message = await correctedMessage(refs, commit, source);
  if (message === undefined) return commit;
  return commitTree(refs, { ...(await readCommit(refs, commit)), message, nodes: idsOf(source) });
}
