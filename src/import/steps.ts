// The one reader of what a step says. A format finds its steps, and this reads their files, checks and dependencies.
import { unique } from '../graph/collections';
import { paragraphs } from '../text/excerpt';
import { checksIn } from './commands';
import { withinLimit } from './errors';
import { type MdBlock, parseMarkdown } from './markdown';
import type { AddNote } from './notes';
import { newTask, type PlanTask } from './plan';
import { acceptanceIn, headingsAsLabels, isEnglish, labelled, labelValues, plainText } from './prose';
import { IdMatcher } from './references';
import { checksOf, commitMessageOf, runsIn } from './runs';
import { filesWrittenIn } from './written-files';

/** What a step says below its first line. */
export interface Body {
  text: string;
  blocks: MdBlock[];
  /** It is the few lines of a list item, not a section of prose. */
  isTerse?: boolean;
}

/** What a format knows already stands in for what would be read, except that acceptance and checks add up. */
export interface Step extends Partial<PlanTask> {
  id: string;
  line: number;
  goal: string;
  body: Body;
  /** What its parent says to all of its steps. */
  shared?: string;
}

/** How a plan's steps name each other: the patterns of an id, and of the word before it. */
export interface Naming {
  id: string;
  noun: string;
  /** All that may be named. Default: the steps. */
  known?: { id: string }[];
}

/** The body of a step that is a field of JSON, YAML or XML. Its notes point to `line`. */
export const bodyOf = (text: string, line: number): Body => ({
  text,
  blocks: parseMarkdown(text).blocks.flatMap((block) =>
    block.kind === 'fence'
      ? { ...block, line: line - 1 }
      : block.text.split('\n').map((one): MdBlock => ({ ...block, line, text: one })),
  ),
});

/** The checks in a sentence on how to verify a task. */
export function checksSaidIn(text: string, line: number, note: AddNote): string[] {
  const whole = checksIn(text.replace(/(?: passes| exits(?: with)? 0)\.?$/, ''));
  return whole.length > 0 ? whole : checksOf(runsIn(bodyOf(text, line).blocks), note);
}

const withoutCode = (text: string): string =>
  headingsAsLabels(text.replace(/^ *(`{3,}(?!`)|~{3,}(?!~))[^]*?^ *\1/gm, ''));

export function readSteps(steps: Step[], note: AddNote, naming?: Naming): PlanTask[] {
  withinLimit(steps);
  const readNeeds = naming && needsReader(naming, steps);
  const stated = steps.map((step) => readNeeds?.(step, note));
  // Most plans name only the dependencies that the order does not show. One that also says "none" names them all.
  const listsAll = stated.some((one) => one?.extent === 'none');
  // One step may have too few words to tell its language by.
  const isForeign = !isEnglish(steps.map(({ goal, body }) => `${goal}\n${withoutCode(body.text)}`).join('\n'));
  return steps.map(({ body, shared, ...step }, index) => {
    const { line, goal } = step;
    const prose = withoutCode(body.text);
    const { needs = [], extent = 'some' } = stated[index] ?? {};
    const runs = [...runsIn(bodyOf(goal, line).blocks), ...runsIn(body.blocks)];
    // Like a title, the heading of a part of the step needs no verb: "### The parser (src/parse.ts)".
    const parts = body.blocks.flatMap(({ kind, text }) => (kind === 'heading' ? [text] : []));
    return newTask({
      needs,
      hasAllNeeds: listsAll && extent !== 'some',
      commitMessage: commitMessageOf(body.blocks, line, note),
      ...step,
      details: paragraphs(body.text, shared),
      files:
        step.files ?? filesOf(paragraphs(step.title, goal, ...parts), prose, isForeign || body.isTerse, line, note),
      acceptance: [...acceptanceIn(prose), ...(step.acceptance ?? [])],
      checks: unique([...checksOf(runs, note), ...(step.checks ?? [])]),
    });
  });
}

const filesOf = (
  goal: string,
  prose: string,
  needsNoVerb: boolean | undefined,
  line: number,
  note: AddNote,
): string[] => unique([...filesWrittenIn(goal, line, note, true), ...filesWrittenIn(prose, line, note, needsNoVerb)]);

const DEPENDS = /depends(?: on)?|dependenc(?:y|ies)|deps|blocked by|prerequisites?|依赖(?:于|关系)?|依存(?:関係)?/i;
const NONE = /^\W*(?:none|nothing|n\/a|无|なし)(?: ?\([^()]*\))?\W*$/i;

interface StatedNeeds {
  needs: PlanTask['needs'];
  /** Whether the step says that it has none, names tasks and nothing else, or says more or less than that. */
  extent: 'none' | 'all' | 'some';
}

/** Bare numbers are everywhere in prose, so only those after a plain statement of dependency count. */
function needsReader({ id, noun, known }: Naming, steps: Step[]): (step: Step, note: AddNote) => StatedNeeds {
  const ids = new IdMatcher(id, known ?? steps);
  const nouns = new RegExp(String.raw`(?<!\p{L})(?:${noun}|タスク|任务) ?#?(?=\w)`, 'giu');
  const onlyIds = new RegExp(`^${ids.list}$`, 'i');
  const inSentence = new RegExp(
    String.raw`(?<!not |n't |no longer )(?:(?:depend(?:s|ent) (?:up)?on|requires|needs) (?:both )?(?:${noun})(?= ?#?\w)|blocked by|(?<=[(;] ?)(?:depends(?: on)?:|after (?:${noun})))[^\n.]{0,200}(?:\.\d[^\n.]{0,200}){0,20}`,
    'giu',
  );
  const inPassing = new RegExp(
    String.raw`\b(?:after|once|following|from|builds on|(?:creat|add|defin|introduc)ed in) (?:${noun}) ?#?(${ids.list})|\b(?:${noun}) (${ids.list}) must be \w+ first`,
    'giu',
  );
  const places = new Map((known ?? steps).map((step, place) => [step.id, place]));
  const bare = (value: string): string =>
    plainText(value)
      .replace(nouns, '')
      .replace(/ ?\([^()]*\)|[_.。]+$/g, '');
  return ({ id: own, line, goal, body, shared }, note) => {
    const prose = withoutCode(paragraphs(body.text, shared));
    const values = labelValues(prose.replace(/^([^\w\n]*_[^\n]*)_ *$/gm, '$1'), DEPENDS).map((value) =>
      value.replace(/(?<=^[^_]*)_ .*/, '').replace(/（[^（）]*）/g, ''),
    );
    // In another language, a label with nothing after it but "Tarea 1" names a dependency.
    const foreign = (isEnglish(prose) ? [] : prose.split('\n'))
      .flatMap((one) => labelled(one) ?? [])
      .filter(({ label, value }) => !DEPENDS.test(label) && value.search(nouns) === 0 && onlyIds.test(bare(value)));
    for (const { label, value } of foreign) note(line, `"${label}: ${value}" is taken as a dependency of ${own}.`);
    const phrases = [
      ...[...values, ...foreign.map(({ value }) => value)].map((value) => `needs ${value}`),
      ...(`${goal}\n${prose}`.match(inSentence) ?? []),
    ];
    // "Remove it after step 5" asks for no wait, so such words count only where they look back.
    const earlier = [...plainText(`${goal}\n${prose}`).matchAll(inPassing)]
      .flatMap(([, after, first = '']) => ids.in(after ?? first))
      .filter((other) => (places.get(other) ?? Infinity) < places.get(own)!);
    const needs = [
      ...phrases.flatMap((phrase) => ids.neededBy(phrase.replace(nouns, ''), line)),
      ...earlier.map((other) => ({ id: other, line })),
    ];
    const isNone = needs.length === 0 && values.length > 0 && values.every((value) => NONE.test(value));
    const isAll = values.length > 0 && values.every((value) => NONE.test(value) || onlyIds.test(bare(value)));
    return { needs: needs.filter((need) => need.id !== own), extent: isNone ? 'none' : isAll ? 'all' : 'some' };
  };
}
