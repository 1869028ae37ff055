// How true the nodes that a planner drafted are to the lines of the plan that they cite.
import { unique } from '../../graph/collections';
import type { Graph } from '../../graph/model';
import { parseMarkdown } from '../../import/markdown';
import { isEnglish } from '../../import/prose';
import { IdMatcher } from '../../import/references';
import { shortList, wordsOf } from '../../text/excerpt';
import { citedText, type LineRange, rangeText } from './citations';
import { earlierIn } from './lost-order';
import { stateProblem } from './marks';
import { nodeProblem, type ProposedNode } from './report';

export interface Citing {
  id: string;
  node: ProposedNode;
  ranges: LineRange[];
}

/** Words that any two tasks may share. */
const COMMON = new Set(
  'the and for with from that this are has not all can its add new use make create update'.split(' '),
);
/** Enough of a word to know it in another form. */
const STEM_LENGTH = 5;
/** Below this share of the shorter text's words, two texts are about different things. */
const LEAST_SHARE = 0.2;

/** Some scripts have no spaces, and words of one or two characters. */
function stemsOf(text: string): Set<string> {
  const words = [...new Intl.Segmenter('en', { granularity: 'word' }).segment(wordsOf(text))].map((one) => one.segment);
  const telling = words.filter((word) => /[^\P{L}a-z]|\p{L}{3}/u.test(word) && !COMMON.has(word));
  return new Set(telling.map((word) => word.slice(0, STEM_LENGTH)));
}

export function isReworded({ node, ranges }: Citing, lines: readonly string[]): boolean {
  const cited = wordsOf(citedText(ranges, lines));
  return ![node.title, node.goal_condition].some((text) => text && cited.includes(wordsOf(text)));
}

function sharesWords({ node, ranges }: Citing, lines: readonly string[]): boolean {
  const cited = stemsOf(citedText(ranges, lines));
  return [node.title, node.goal_condition].some((text = '') => {
    const own = [...stemsOf(text)];
    const shared = own.filter((stem) => cited.has(stem)).length;
    return shared > 0 && shared >= LEAST_SHARE * Math.min(own.length, cited.size);
  });
}

function hasOwnLine({ id, ranges }: Citing, all: Citing[], lines: readonly string[]): boolean {
  const others = all.flatMap((one) => (one.id === id ? [] : one.ranges));
  const isFree = (line: number): boolean => !others.some(({ from, to }) => from <= line && line <= to);
  return ranges.some(({ from, to }) => lines.slice(from - 1, to).some((text, at) => text.trim() && isFree(from + at)));
}

/** A planner is asked once for the plan's own words. After that, other words will do if the task is not an invented one. */
function wordingProblem(one: Citing, all: Citing[], lines: readonly string[], isFirstTry: boolean): string | undefined {
  if (!isReworded(one, lines)) return undefined;
  const why = !sharesWords(one, lines)
    ? ', which share next to no words with it'
    : !hasOwnLine(one, all, lines)
      ? ', which all belong to other nodes'
      : '';
  if (!why && !isFirstTry) return undefined;
  return `neither its title nor its goal_condition is in its lines (${one.ranges.map(rangeText).join(', ')})${why}. Use the plan's own words as its title. If the plan has no such task, leave the node out: no task may be added.`;
}

/** The problems of the nodes that `isNew` picks among `all`. */
export function fidelityProblems(
  all: Citing[],
  isNew: (id: string) => boolean,
  lines: readonly string[],
  isFirstTry: boolean,
): string[] {
  const text = lines.join('\n');
  const [markdown, english] = [parseMarkdown(text), isEnglish(text)];
  return all
    .filter(({ id, ranges }) => isNew(id) && ranges.length > 0)
    .flatMap((one) =>
      [
        stateProblem(one.node.state ?? 'planned', one.ranges, markdown, english),
        wordingProblem(one, all, lines, isFirstTry),
      ].flatMap((problem) => (problem ? nodeProblem(one.id, problem) : [])),
    );
}

/** A number that a noun follows, as in "after 3 retries", is no id. */
const ID = String.raw`(?:(?:step|task|item) #?|#|[a-z]{1,4}-?)?\d+(?:\.\d+)*(?![\w%]|\.\d| (?!(?:and|to|through|for|is|are|has|have|which)\b)[a-z])`;

/** Only warnings, since a number in a sentence may be something other than a task. */
export function missingOrder(all: Citing[], graph: Graph, lines: readonly string[]): string[] {
  const ids = new IdMatcher(ID, graph.nodes);
  const planned = new Set(graph.nodes.filter(({ state }) => state === 'planned').map(({ id }) => id));
  const earlier = earlierIn(graph);
  return all.flatMap(({ id, ranges }) => {
    const named = planned.has(id) ? ids.neededBy(citedText(ranges, lines), 0).map((one) => one.id) : [];
    if (named.length === 0) return [];
    const waitsFor = earlier(id);
    const missing = unique(named).filter((other) => planned.has(other) && !waitsFor.has(other));
    return missing.length > 0
      ? `The lines of ${id} (${ranges.map(rangeText).join(', ')}) seem to put it after ${shortList(missing)}, but it does not wait for that. If they do, add it to its depends_on.`
      : [];
  });
}
