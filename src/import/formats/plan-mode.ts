// The free Markdown of an agent's plan mode: a context, one series of numbered steps, and a verification.
import { groupBy, unique } from '../../graph/collections';
import { withinLimit } from '../errors';
import { frontMatterText } from '../front-matter';
import { blocksIn, coveredBy, hasBox, type Markdown, type MdBlock, textOf, textOutside, titleText } from '../markdown';
import { pathsIn } from '../paths';
import { isPhase, phaseFinder } from '../phases';
import { type Format, idList, isOpen, listedOrder, type PlanTask } from '../plan';
import { hasDoneStatus, isEnglish, plainText } from '../prose';
import { IdMatcher } from '../references';
import { addStatedOrder, addTabledOrder } from '../stated-order';
import { readSteps, type Step } from '../steps';
import { readStoryOrder } from '../story-order';
import {
  isProseHeading,
  itemStep,
  readVerification,
  sectionStep,
  strayBoxes,
  verificationOf,
  wordsOf,
} from '../structure';
import { asksForChange, filesWrittenIn } from '../written-files';
import {
  type Entry,
  ID,
  NOT_THE_WORK,
  NUMBERED,
  numberedHeadings,
  outermost,
  PHASE_WORD,
  STEP_WORD,
  STEPS_HEADING,
} from './plan-mode-entries';
import { notePassedOver } from './plan-mode-notes';

/** A numbered chapter about the plan's own steps. */
const ABOUT_THE_STEPS =
  /^(?:(?:execution|implementation|rollout|suggested) (?:phases|order|sequence)|(?:immediate )?next (?:tasks?|steps?|actions?)|timeline|milestones)$/i;

export const planMode: Format = {
  name: 'plan-mode',
  label: 'plan mode',
  expects: 'one series of headings like "### Step 1: Add the type", or a numbered list under "## Steps"',

  recognises: ({ markdown }) => entriesOf(markdown).length > 0,

  read({ text, markdown }, note) {
    const entries = withinLimit(entriesOf(markdown));
    const blocks = entries.map(({ block }) => block);
    const locate = phaseFinder(markdown, isPhase);
    const steps = entries.map(({ block, id, goal }): Step => ({
      ...(block.kind === 'item'
        ? itemStep(markdown, block, id, goal, note)
        : sectionStep(markdown, { id, goal, heading: block, range: block }, note)),
      ...locate(block),
    }));
    const word = entries.find((entry) => entry.word)?.word ?? 'step';
    const noun = `${word}s?`;
    const tasks = readSteps(steps, note, { id: String.raw`(?:${ID}|[A-Z]\b)`, noun });
    const isStep = coveredBy(markdown, blocks);
    const outside = markdown.blocks.filter((block) => !isStep(block.line));
    const stages = listedOrder(tasks, saidParallel(outside, noun, tasks));
    const sentences = outside.filter((block) => block.kind !== 'table');
    addStatedOrder(sentences, new IdMatcher(`${noun} ${ID}`, tasks), stages);
    addTabledOrder(outside, noun, tasks, note);
    readStoryOrder(outside, tasks, note);
    const verification = verificationOf(markdown, blocks);
    const passedOver = notePassedOver(markdown, entries, verification, tasks, note);

    if (entries[0] && !STEP_WORD.test(word) && !PHASE_WORD.test(word))
      note(entries[0].block.line, `The word "${word}" is not known. Its numbered headings are taken as the steps.`);
    const doubtful = entries.filter((entry) => mayBeProse(markdown, entry));
    if (doubtful.length > 0)
      note(
        doubtful[0]!.block.line,
        `No change and no file is named by ${idList(doubtful, 5)}. Cut any that is only a chapter, and not a step.`,
      );
    if (tasks.some(isOpen) && hasDoneStatus(frontMatterText(text)))
      note(1, 'The plan is marked as done, but not its steps, which are taken as not done.');
    const context = textOutside(markdown, blocks);
    return {
      title: titleText(markdown).replace(
        /^(?:implementation )?plan\b[ :–—-]*|[ :–—-]{1,3}(?:implementation )?plan$/i,
        '',
      ),
      context,
      tasks,
      stages,
      verification: readVerification(verification, note),
      unread: unique([...passedOver, ...strayBoxes(markdown, blocks, note)]).sort((a, b) => a - b),
    };
  },
};

/** The plan's one series of steps. None, if several could be meant. */
function entriesOf(markdown: Markdown): Entry[] {
  const { headings } = markdown;
  // "# Phase 2: Billing" is the title of one part of a larger plan, and not its only step.
  const [top, ...otherTops] = headings.filter(({ level }) => level === 1);
  const title = markdown.title ?? (otherTops.length === 0 ? top : undefined);
  const isWork = ({ under }: MdBlock): boolean =>
    !under.some((heading) => heading !== title && !NUMBERED.test(heading.text) && NOT_THE_WORK.test(heading.text));
  const all = numberedHeadings(markdown).filter(({ block }) => block !== title);
  const numbered = continued(all, ({ block }) => isWork(block));
  const phases = outermost(numbered.filter(({ word }) => PHASE_WORD.test(word)));
  const worded = outermost(numbered.filter(({ word }) => STEP_WORD.test(word)));
  const isPlan = /\bplan\b/i.test(title?.text ?? '');
  const isUnderSteps = ({ under }: MdBlock): boolean =>
    under.length > 0 && (under.at(-1) === title ? isPlan : STEPS_HEADING.test(wordsOf(under.at(-1)!)));
  const wordless = all.filter(({ word }) => !word);
  const bare = outermost(continued(wordless, ({ block }) => isWork(block) && isUnderSteps(block))).filter(
    ({ goal }) => !ABOUT_THE_STEPS.test(plainText(goal)),
  );
  // "1. Overview, 2. Design" numbers a document's chapters.
  const isOutline = bare.some(({ block }) => block.kind === 'heading' && isProseHeading(block));
  const items = markdown.items.filter(
    (item) =>
      !item.parent &&
      (item.number ?? (item.under.at(-1) !== title && hasBox(item))) &&
      isUnderSteps(item) &&
      isWork(item),
  );
  const own = new Set<MdBlock>(items);
  const candidates = markdown.items
    .filter((item) => own.has(item) || (!item.parent && item.number))
    .map((block): Entry => ({ block, id: block.number ?? '', word: '', goal: block.text }));
  const listed = continued(candidates, ({ block }) => own.has(block)).map((entry, index) => ({
    ...entry,
    id: String(index + 1),
  }));
  const ifWork = (entries: Entry[]): Entry[] =>
    entries.filter((entry) => mayBeProse(markdown, entry)).length * 2 > entries.length ? [] : entries;

  if (worded.length > 0) return asSeries(withPhases(worded, phases));
  if (phases.length > 0) return ifWork(asSeries(phases));
  if (bare.length > 0 && !isOutline) return ifWork(asSeries(bare));
  if (listed.length > 0) return new Set(items.map(({ under }) => under.at(-1))).size === 1 ? ifWork(listed) : [];
  return isEnglish(
    textOutside(
      markdown,
      markdown.blocks.filter((block) => block.kind === 'fence'),
    ),
  )
    ? []
    : byStructure(markdown, numbered);
}

/** Whether `id` is the next number: 3 after 2 or 2b, 2.2 or 3.1 after 2.1, C after B. */
function isNext(previous: string, id: string): boolean {
  const parts = (one: string): number[] =>
    (one.match(/\d+|[a-z]/gi) ?? []).map((part) => (/\d/.test(part) ? Number(part) : parseInt(part, 36) - 9));
  const [before, after] = [parts(previous), parts(id)];
  const at = after.findIndex((part, index) => part !== before[index]);
  return at >= 0 && after[at] === (before[at] ?? NaN) + 1 && after.slice(at + 1).every((part) => part === 1);
}

/** The steps, and the entries that go on with their word and numbering at either end, whatever stands above them. */
function continued(entries: Entry[], isStep: (entry: Entry) => boolean): Entry[] {
  const kept = new Set(entries.filter(isStep));
  const extend = (series: Entry[], adjoins: (step: Entry, entry: Entry) => boolean): void => {
    let step: Entry | undefined;
    let previous: Entry | undefined;
    for (const entry of series) {
      // The fourth item of another list does not continue a list of three.
      const isOwnSeries = previous && previous !== step && previous.block.under.at(-1) === entry.block.under.at(-1);
      if (step && !isOwnSeries && adjoins(step, entry)) kept.add(entry);
      if (kept.has(entry)) step = entry;
      previous = entry;
    }
  };
  for (const series of groupBy(entries, ({ word }) => word).values()) {
    extend(series, (step, entry) => isNext(step.id, entry.id));
    extend(series.toReversed(), (step, entry) => isNext(entry.id, step.id));
  }
  return entries.filter((entry) => kept.has(entry));
}

/** Where a number may be that of a chapter, or of a step in how the program runs, the words must ask for a change. */
function mayBeProse(markdown: Markdown, { block, word, goal }: Entry): boolean {
  const parent = block.under.at(-1);
  const isExplanation = block.kind === 'item' && /approach/i.test(parent?.text ?? '');
  const isDeclared = word ? word !== 'part' : parent && parent.level > 1 && !isExplanation;
  if (isDeclared || asksForChange(goal) || blocksIn(markdown, block).some(hasBox)) return false;
  return filesWrittenIn(textOf(markdown, block), block.line, () => {}).length + pathsIn(goal).length === 0;
}

/** Steps are numbered within their phases where their numbers repeat. A phase with no steps is one itself. */
function withPhases(steps: Entry[], phases: Entry[]): Entry[] {
  const phaseIds = new Map<MdBlock, string>(phases.map(({ block, id }) => [block, id]));
  const repeats = new Set(steps.map(({ id }) => id)).size < steps.length;
  const placed = steps.map((step) => {
    const phase = step.block.under.find((heading) => phaseIds.has(heading));
    return repeats && phase ? { ...step, id: `${phaseIds.get(phase)}.${step.id}` } : step;
  });
  const holders = new Set<MdBlock>(steps.flatMap(({ block }) => block.under));
  // Phases that hold none of the steps only talk about them.
  const empty = phases.some(({ block }) => holders.has(block)) ? phases.filter(({ block }) => !holders.has(block)) : [];
  const all = [...placed, ...empty.map((phase) => ({ ...phase, id: `${phase.word}-${phase.id}` }))];
  return outermost(all).sort((a, b) => a.block.line - b.block.line);
}

/** A number that comes twice means a second series, which may be an alternative or a summary. */
const asSeries = (entries: Entry[]): Entry[] =>
  new Set(entries.map(({ id }) => id)).size === entries.length ? entries : [];

/** In another language: the only series of headings, such as "Etapa 1", most of whose sections name a file or hold a box. */
function byStructure(markdown: Markdown, numbered: Entry[]): Entry[] {
  const all = [...groupBy(outermost(numbered.filter(({ word }) => word)), ({ word }) => word).values()];
  const [series = [], other] = all.filter((entries) => entries.length > 1);
  const boxed = new Set<MdBlock>(markdown.items.filter(hasBox).flatMap(({ under }) => under));
  const concrete = series.filter(({ block }) => boxed.has(block) || pathsIn(textOf(markdown, block)).length > 0);
  return !other && concrete.length * 2 >= series.length ? asSeries(series) : [];
}

/** The steps in sentences like "Steps 2 and 3 are independent", each with its sentence. */
function saidParallel(blocks: MdBlock[], noun: string, tasks: PlanTask[]): Map<PlanTask, unknown> {
  const ids = new IdMatcher(ID, tasks);
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const sentence = new RegExp(
    String.raw`\b${noun} (${ids.list}) (?:are (?:all |fully )?independent(?! of (?!each|one))\b|can (?:all )?(?:be done|run|proceed|go) in parallel(?! with))`,
    'gi',
  );
  const said = blocks.flatMap((block) => (block.kind === 'fence' ? [] : [...plainText(block.text).matchAll(sentence)]));
  return new Map(
    said.flatMap((match) => ids.in(match[1]!).flatMap((id) => (byId.has(id) ? [[byId.get(id)!, match] as const] : []))),
  );
}
