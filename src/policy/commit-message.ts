import type { GraphNode } from '../graph/model';
import { head, oneLine } from '../text/excerpt';

const SUBJECT_LENGTH = 72;

function messageOf({ commitMessage, title, goalCondition }: GraphNode): string {
  if (commitMessage) return commitMessage.trim();
  const goal = goalCondition.trim();
  const subject = head(oneLine(title ?? goal.split('\n')[0] ?? '').replace(/\.$/, ''), SUBJECT_LENGTH);
  return goal.replace(/\.$/, '') === subject ? subject : `${subject}\n\n${head(goal, 2000)}`;
}

/** For nodes that land as one commit, the last node's message comes first. */
export const commitMessageOf = (members: readonly GraphNode[]): string =>
  [...members.slice(-1), ...members.slice(0, -1)].map(messageOf).join('\n\n');
