// The tasks.md of Kiro and of OpenSpec: numbered checkboxes, of which the leaves are the work.
import { groupBy } from '../../graph/collections';
import { paragraphs } from '../../text/excerpt';
import { withinLimit } from '../errors';
import { asList, asObject, asText, fieldOrSelf, parsePlanJson } from '../json';
import {
  afterBox,
  blocksIn,
  coveredBy,
  hasBox,
  type Heading,
  isTicked,
  type Item,
  type Markdown,
  type MdBlock,
  noteUnread,
  parentItems,
  textOf,
  textOutside,
  titleText,
} from '../markdown';
import type { AddNote } from '../notes';
import { phaseFinder } from '../phases';
import { type Format, type Group, idsOf, listedOrder, type PlanTask } from '../plan';
import { saysCut, textAfter, withoutProgress } from '../prose';
import { addTabledOrder } from '../stated-order';
import { type Body, readSteps, type Step } from '../steps';
import { readStoryOrder } from '../story-order';
import { itemBody, strayBoxes } from '../structure';

const ID = String.raw`\d+(?:\.\d+)*[a-z]?\b`;
// "3 retries are too few" is not task 3, so a number without a dot must be followed by punctuation.
const ID_PREFIX =
  /^(\\?\*\s+)?(?:\*\*|~~)?(?:task )?(\d+(?:\.\d+)+[a-z]?|\d+[a-z]?(?=[.):]\D))[.):]?(\\?\*(?= ))?(?:\*\*)?\s*/i;

interface KiroItem {
  item: Item;
  id: string;
  goal: string;
  body: Body;
  parent?: KiroItem;
  /** The section that describes it, where its checkbox is only in a summary. */
  section?: Heading;
}

export const kiro: Format = {
  name: 'kiro',
  label: 'Kiro',
  expects: 'numbered checkboxes like "- [ ] 1.1 Create the model"',
  companions: 'requirements.md and design.md',

  recognises({ markdown: { items } }) {
    const outermost = items.filter((item) => hasBox(item) && !item.parent);
    return items.some(isNumbered) && items.filter(isNumbered).length * 3 >= outermost.length;
  },

  read({ markdown }, note) {
    const entries = withSections(markdown, entriesOf(markdown), note);
    const parents = new Set(entries.map((entry) => entry.parent));
    const leaves = withinLimit(entries.filter((entry) => !parents.has(entry)));
    const leavesUnder = groupBy(
      leaves.flatMap((leaf) => lineage(leaf).map(({ id }) => ({ id, leaf }))),
      ({ id }) => id,
    );
    const leavesOf = (id: string): string[] => leavesUnder.get(id)?.map(({ leaf }) => leaf.id) ?? [id];
    const locate = phaseFinder(markdown);
    // Group by heading only if no task has a parent. Mixing the two would leave gaps in a group.
    const isFlat = leaves.length === entries.length;
    const groups = new Map<KiroItem, Group>();
    const steps = leaves.map((leaf): Step => {
      const { item, id, goal, body } = leaf;
      const chain = lineage(leaf);
      const above = chain.slice(0, -1);
      const { group, headings } = locate(item);
      const isDone = isTicked(item);
      const [root] = above;
      if (root && !groups.has(root)) groups.set(root, { id: root.id, title: root.goal, line: root.item.line });
      const prefix = ID_PREFIX.exec(item.text)!;
      if (!isDone && (prefix[1] ?? prefix[3]))
        note(item.line, `${id} is optional, and is kept. To skip it, set its state to cut.`);
      if (!isDone && above.some((entry) => isTicked(entry.item)))
        note(item.line, `${id} is not ticked though its parent is, and is taken as not done.`);
      const isCut = !isDone && chain.some((entry) => saysCut(entry.item.text) || saysCut(entry.goal));
      if (isCut) note(item.line, `${id} is deferred or struck out, so it is cut.`);
      return {
        id,
        line: item.line,
        state: isDone ? 'done' : isCut ? 'cut' : 'planned',
        goal,
        body,
        shared: paragraphs(
          ...above.map((entry) => entry.body.text && `For all of task ${entry.id}:\n${entry.body.text}`),
        ),
        group: isFlat ? group : root && groups.get(root),
        headings: [...headings, ...above.map((entry) => `${entry.id}. ${entry.goal}`)],
      };
    });
    const tasks = readSteps(steps, note, { id: ID, noun: 'tasks?', known: entries });
    const items = entries.flatMap(({ item, section }) => (section ? [item, section] : [item]));
    const isTask = coveredBy(markdown, items);
    const outside = markdown.blocks.filter((block) => !isTask(block.line));
    addTabledOrder(outside, 'tasks?', tasks, note);
    readStoryOrder(outside, tasks, note);
    keepOrderIfDrawn(outside, tasks, note);
    const parallel = new Map<PlanTask, KiroItem | MdBlock | undefined>();
    for (const [index, task] of tasks.entries()) {
      const { item, parent } = leaves[index]!;
      task.needs = task.needs.flatMap((need) => leavesOf(need.id).map((id) => ({ ...need, id })));
      if (/\(P\)/.test(item.text)) parallel.set(task, parent ?? item.under.at(-1));
    }

    noteUnread(markdown, (line) => ID_PREFIX.exec(afterBox(line))?.[2], idsOf(entries), note);
    const waves = markdown.blocks.find((block) => block.kind === 'fence' && /^\s*\{[^]*"waves"/.test(block.text));
    return {
      title: titleText(markdown).replace(/^implementation (plan|tasks)\b[ :–—-]*/i, ''),
      context: textOutside(markdown, [...items, ...(waves ? [waves] : [])]),
      tasks,
      stages: waves ? stagesOfWaves(waves, tasks, leavesOf, note) : listedOrder(tasks, parallel),
      unread: strayBoxes(markdown, items, note, 'A checkbox with no number'),
    };
  },
};

export const openSpec: Format = {
  ...kiro,
  name: 'openspec',
  label: 'OpenSpec',
  expects: 'numbered checkboxes like "- [ ] 1.1 Add the route" under headings like "## 1. Server"',
  companions: 'proposal.md, design.md and specs/',

  // Outside its own folder, it is told by parents that are headings, and by having none of Kiro's marks.
  recognises(source) {
    if (/(?:^|\/)openspec\//.test(source.path)) return kiro.recognises(source);
    const first = source.markdown.items.find(isNumbered);
    const hasNumberedHeading = first?.under.some((heading) => /^\d+\. /.test(heading.text));
    return !!hasNumberedHeading && kiro.recognises(source) && !/_Requirements:|\(P\)|"waves"/.test(source.text);
  },
};

const isNumbered = (item: Item): boolean => hasBox(item) && ID_PREFIX.test(item.text);

/** A task's ancestors, outermost first, and then the task. */
const lineage = (entry: KiroItem): KiroItem[] => [...(entry.parent ? lineage(entry.parent) : []), entry];

/** A task's parent is found by its number, since children are often not indented. */
function entriesOf(markdown: Markdown): KiroItem[] {
  const items = markdown.items.filter(isNumbered);
  const nested = new Map<Item, Item[]>(items.map((item) => [item, []]));
  for (const item of items) for (const holder of parentItems(item)) nested.get(holder)?.push(item);
  const latest = new Map<string, KiroItem>();
  return items.map((item) => {
    const id = ID_PREFIX.exec(item.text)![2]!;
    const entry = {
      item,
      id,
      goal: withoutProgress(textAfter(ID_PREFIX, item.text).replace('(P)', '')),
      body: itemBody(markdown, item, nested.get(item)),
      parent: id.includes('.') ? latest.get(id.replace(/\.\w+$/, '')) : undefined,
    };
    latest.set(id, entry);
    return entry;
  });
}

/** A checklist may only sum up sections with the same numbers. Its boxes then give the progress, and they the rest. */
function withSections(markdown: Markdown, entries: KiroItem[], note: AddNote): KiroItem[] {
  const holders = new Set(entries.flatMap(({ item }) => item.under));
  const numbered = markdown.headings.filter((heading) => !holders.has(heading) && ID_PREFIX.test(heading.text));
  const sections = groupBy(numbered, ({ text }) => ID_PREFIX.exec(text)![2]!);
  const sectionOf = ({ id }: KiroItem): Heading | undefined =>
    sections.get(id)?.length === 1 ? sections.get(id)![0] : undefined;
  const isSummary = entries.length > 1 && entries.every((entry) => sectionOf(entry) && !entry.body.text);
  if (!isSummary) return entries;
  const read = coveredBy(
    markdown,
    entries.flatMap((entry) => sectionOf(entry) ?? []),
  );
  note(
    entries[0]!.item.line,
    'This checklist sums up the sections with the same numbers, which are read as its tasks.',
  );
  for (const { line } of numbered.filter((heading) => !read(heading.line)))
    note(line, 'This numbered section is not in the checklist, so it is kept as shared context.');
  for (const entry of entries) {
    const section = (entry.section = sectionOf(entry)!);
    const text = textOf(markdown, { line: section.line + 1, end: section.end });
    entry.body = { text: paragraphs(textAfter(ID_PREFIX, section.text), text), blocks: blocksIn(markdown, section) };
  }
  return entries;
}

/** A drawing may hold a dependency that the tasks leave out. */
function keepOrderIfDrawn(blocks: MdBlock[], tasks: PlanTask[], note: AddNote): void {
  const drawing = blocks.find(
    ({ kind, text, under }) =>
      kind === 'fence' && /→|[─-]>/.test(text) && /dependenc|依存|依赖/i.test(under.at(-1)?.text ?? ''),
  );
  if (!drawing || !tasks.some((task) => task.hasAllNeeds)) return;
  for (const task of tasks) task.hasAllNeeds = false;
  note(drawing.line, 'This drawing of dependencies is not read, so the listed order is kept.');
}

/** A task in no wave, such as a checkpoint, runs alone once all that is listed before it is done. */
function stagesOfWaves(
  fence: MdBlock,
  tasks: PlanTask[],
  leavesOf: (id: string) => string[],
  note: AddNote,
): PlanTask[][] {
  const json = parsePlanJson(fence.text, fence.line + 1);
  const known = new Set(idsOf(tasks));
  const waveOf = new Map<string, number>();
  const waves = asList(asObject(json).waves);
  for (const [index, wave] of waves.entries()) {
    for (const member of asList(fieldOrSelf(wave, 'tasks'))) {
      const named = asText(fieldOrSelf(member, 'id'));
      for (const id of leavesOf(new RegExp(ID).exec(named)?.[0] ?? named)) {
        if (!known.has(id)) note(fence.line, `A wave names "${id}", which is not a task.`);
        // A leaf's own wave overrides its parent's.
        if (id === named || !waveOf.has(id)) waveOf.set(id, index);
      }
    }
  }
  const slots = [[], ...waves].map(() => ({ together: [] as PlanTask[], after: [] as PlanTask[][] }));
  let reached = 0;
  for (const task of tasks) {
    const wave = waveOf.get(task.id);
    if (wave === undefined) {
      note(task.line, `${task.id} is in no wave, so it follows the tasks listed before it.`);
      slots[reached]!.after.push([task]);
    } else {
      task.wave = wave;
      slots[wave + 1]!.together.push(task);
      reached = Math.max(reached, wave + 1);
    }
  }
  return slots.flatMap(({ together, after }) => [together, ...after]);
}
