// What a commit's message says: the graph's words, else the implementer's, else the node's title and goal.
import type { GraphNode } from '../graph/model';
import { head, oneLine, paragraphs, wordsOf } from '../text/excerpt';
import { joinTrailers, splitTrailers } from '../text/trailers';

const SUBJECT_LENGTH = 72;
const GOAL_LENGTH = 2000;

/** A line break ends a sentence too, unless the next line goes on in lower case. */
function firstSentence(text: string): [sentence: string, rest: string] {
  const end = /(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs)\.)\s+(?!\p{Ll})|\n(?![ \t]*\p{Ll})/u.exec(text)?.index ?? text.length;
  return [text.slice(0, end), text.slice(end).trim()];
}

function withoutSubject(subject: string, body: string): string {
  // With and without a prefix such as `feat(api):`.
  const forms = [subject, subject.replace(/^\S+: /, '')].map(wordsOf);
  const repeats = (text: string): boolean => forms.includes(wordsOf(text));
  const rest = body
    .split('\n\n')
    .filter((paragraph) => !repeats(paragraph))
    .join('\n\n');
  const [sentence, after] = firstSentence(rest);
  return repeats(sentence) ? after : rest;
}

function tidied(message: string): string {
  const [subject = '', ...lines] = message.trim().split(/\r?\n/);
  return paragraphs(subject.trim(), withoutSubject(subject, lines.join('\n').replace(/^\s*\n/, '')));
}

/** A sentence that is too long for a subject goes on in the body. */
function derivedMessage({ title, goalCondition, goalQuotes }: GraphNode): string {
  const goal = goalQuotes ? '' : head(goalCondition.trim(), GOAL_LENGTH);
  const [sentence, rest] = title === undefined ? firstSentence(goal) : [title, goal];
  const whole = oneLine(sentence);
  const subject = whole.replace(/\.$/, '');
  const body = withoutSubject(subject, rest);
  if (subject.length <= SUBJECT_LENGTH) return paragraphs(subject, body);
  const start = head(subject, SUBJECT_LENGTH).replace(/(?: \S*)?…$/, '');
  return paragraphs(`${start}…`, `…${whole.slice(start.length).trim()}`, body);
}

/** The first message gives the subject, and the trailers of all go to the end. */
function joined(messages: readonly string[]): string {
  const parts = messages.map((message) => splitTrailers(tidied(message)));
  return joinTrailers({
    text: tidied(paragraphs(...new Set(parts.map(({ text }) => text)))),
    trailers: parts.flatMap(({ trailers }) => trailers),
  });
}

/** For nodes that land as one commit, the last node's message comes first. */
const lastFirst = (members: readonly GraphNode[]): GraphNode[] => [...members.slice(-1), ...members.slice(0, -1)];

export const graphGivesMessage = (members: readonly GraphNode[]): boolean =>
  members.some(({ commitMessage }) => commitMessage !== undefined);

/** The message that the graph gives, or else the one that the implementer proposed. */
export function chosenMessageOf(members: readonly GraphNode[], proposed?: string): string | undefined {
  if (graphGivesMessage(members)) return joined(lastFirst(members).flatMap(({ commitMessage }) => commitMessage ?? []));
  return proposed === undefined ? undefined : joined([proposed]);
}

export const commitMessageOf = (members: readonly GraphNode[], proposed?: string): string =>
  chosenMessageOf(members, proposed) ?? joined(lastFirst(members).map(derivedMessage));
