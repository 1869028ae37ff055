// What a Spec Kit plan says of the order of its phases and user stories, as in "US2 can start after Phase 2".
import { unique } from '../graph/collections';
import type { MdBlock } from './markdown';
import type { AddNote } from './notes';
import type { Group, PlanTask } from './plan';
import { plainText } from './prose';
import { dependencyRows } from './stated-order';

/** Each group of the pattern is one kind of relation. "Independently testable" says nothing of order. */
const RELATION =
  /\b(no dependenc\w+|(?:does not|doesn't) depend)|\b(may (?:integrate|use|reuse))|(\b(?:depends?|depending|requires?|needs?|after|waits? for)\b|依赖)|\b(blocks|before|required by)\b|(\bparallel|\bindependent\b|并行)|\b(?:integrates|builds|extends|uses|but|or)\b/gi;
const NUMBERED =
  /\b(US|(?:user )?stor(?:y|ies)|phases?)[ -]?(\d+(?:\.\d)?(?:(?: ?[-–/+&] ?|,? and |, | to )(?:US)?\d+){0,20})/gi;
const STORY = /\b(?:user story |US-?)(\d+)/i;
/** More than any real plan has. The work below grows with the square of their number. */
const MAX_GROUPS = 100;

const storyOf = (group: Group): number => Number(STORY.exec(group.title)?.[1]);
const isStory = (group: Group): boolean => storyOf(group) >= 0;
const phaseOf = (group: Group): number => Number(/^phase-([\d.]+)$/.exec(group.id)?.[1]);

/** The groups that a phrase names: by number, as "all stories", or as "Setup", "Foundational" or "Polish". */
function namedIn(text: string, groups: Group[]): Group[] {
  const numbered = [...text.matchAll(NUMBERED)].flatMap(([, word = '', list = '']) => {
    const numberOf = /^phase/i.test(word) ? phaseOf : storyOf;
    return [...list.matchAll(/([\d.]+)(?:(?: ?[-–] ?| to )(?:US)?(\d+))?/gi)].flatMap(([, from, to = from]) =>
      groups.filter((group) => numberOf(group) >= Number(from) && numberOf(group) <= Number(to)),
    );
  });
  const stories = /\bstories\b(?! ?\(?(?:phases? )?\d)/i.test(text) ? groups.filter(isStory) : [];
  const names = (text.match(/\b(?:Setup|Foundation|Polish)/g) ?? []).flatMap(
    (name) => groups.find((group) => !isStory(group) && group.title.includes(name)) ?? [],
  );
  return unique([...numbered, ...stories, ...names]);
}

/** The sentences that may be about order, each with its subject first. */
function statementsIn(blocks: MdBlock[], groups: Group[]): { text: string; line: number }[] {
  return blocks.flatMap((block) => {
    if (block.kind === 'table')
      return dependencyRows(block).map(({ line, task, needs }) => ({ line, text: `${task} depends on ${needs}` }));
    if (block.kind !== 'item' && block.kind !== 'paragraph') return [];
    const own = groups.find((group) => isStory(group) && block.under.some(({ line }) => line === group.line));
    const lines = block.kind === 'item' ? [block.text] : block.text.split(/\n(?=\*)/);
    return lines.map(plainText).flatMap((text) => {
      if (own) {
        const stated = /^(?:depends on|dependenc\w+|prerequisites?) ?:(.*)/i.exec(text)?.[1];
        return stated ? [{ line: block.line, text: `US${storyOf(own)} depends on ${stated}` }] : [];
      }
      if (!block.under.some((heading) => /dependenc|order|parallel/i.test(heading.text))) return [];
      // All that follows "User Story 2:" is about it.
      const sentences = /^[^.:]{1,60}:/.test(text) ? [text] : text.split(/\. /);
      return sentences.map((one) => ({
        line: block.line,
        text: one.replace(/^(?:after|once) ([^,]*), (.*)/i, '$2 after $1'),
      }));
    });
  });
}

/** Sets each group's `needs`, and frees a story of the earlier ones where the plan says so. */
export function readStoryOrder(blocks: MdBlock[], tasks: PlanTask[], note: AddNote): void {
  const groups = unique(tasks.flatMap((task) => task.group ?? []));
  if (groups.length > MAX_GROUPS) return;
  const stories = groups.filter(isStory);
  const relation = (): Map<Group, Set<Group>> => new Map(groups.map((group) => [group, new Set()]));
  const [needs, free, bound] = [relation(), relation(), relation()];
  const relate = (map: Map<Group, Set<Group>>, these: Group[], those: Group[]): void => {
    for (const one of these) for (const other of those) if (other.line < one.line) map.get(one)!.add(other);
  };
  // A drawing is not read, and may hold what a sweeping sentence leaves out.
  const isDrawn = blocks.some((block) => block.kind === 'fence' && /US ?\d.{0,80}(?:→|─>|->|──)/.test(block.text));

  for (const { text, line } of statementsIn(blocks, groups)) {
    const words = [...text.matchAll(RELATION)];
    const opening = text.slice(0, words[0]?.index);
    if (/\bT-?\d/.test(opening) || /\b(?:tests?|tasks?|within|models)\b/i.test(opening.split(/[:(]/)[0]!)) continue;
    const subject = namedIn(opening.split(/:(?!\s*P\d)/)[0]!, groups);
    const isSweeping = subject.length > 1 && stories.every((story) => subject.includes(story));
    for (const [index, word] of words.entries()) {
      const [, isNone, isOptional, isNeed, isBlock, isParallel] = word;
      const rest = text.slice(word.index + word[0].length, words[index + 1]?.index);
      const object = namedIn(rest, groups).filter((group) => !subject.includes(group) || isNone);
      const isDenied = /\b(?:not|cannot|never|no)\b|n't|不/i.test(text.slice(Math.max(0, word.index - 30), word.index));
      if (isParallel) {
        const all = [...subject, ...object];
        if (isDenied) relate(bound, all, all);
        else if (!(isSweeping && isDrawn)) relate(free, all, all);
      } else if (isNone) relate(free, subject, object);
      else if (isBlock) relate(needs, object, subject);
      else if (isNeed && !isDenied) {
        relate(needs, subject, object);
        const later = subject.length === 1 ? object.filter((group) => group.line > subject[0]!.line) : [];
        if (later.length > 0 && isStory(subject[0]!) && !/stories/i.test(rest))
          note(
            line,
            `${subject[0]!.id} is said to wait for ${later[0]!.id}, which is listed after it. The listed order is kept.`,
          );
        // To say what a story waits for, or when it can start, is to say that it waits for no other.
        const isWhole = subject.length === 1 || (/\bcan (?:start|begin)/i.test(opening) && !(isSweeping && isDrawn));
        if (isWhole && object.length > 0 && later.length === 0) relate(free, subject, stories);
      } else if (!isOptional) relate(bound, subject, /^or$/i.test(word[0]) ? [] : object);
    }
  }
  for (const group of groups) group.needs = needs.get(group);
  for (const story of stories) {
    const isFree = (other: Group): boolean =>
      isStory(other) && !story.needs!.has(other) && !bound.get(story)!.has(other);
    story.independentOf = new Set([...free.get(story)!].filter(isFree));
  }
}
