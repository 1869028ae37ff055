// Spec Kit's tasks.md: phases of `- [ ] T001 [P] [US1] text with a path`.
import { oneLine, paragraphs } from '../../text/excerpt';
import { withinLimit } from '../errors';
import {
  afterBox,
  blocksIn,
  coveredBy,
  detailsOf,
  hasBox,
  type Heading,
  isTicked,
  type LineRange,
  type Markdown,
  type MdBlock,
  noteUnread,
  textOf,
  textOutside,
  titleText,
} from '../markdown';
import { pathsIn } from '../paths';
import { isPhase, phaseFinder } from '../phases';
import { type Format, idsOf, listedOrder, newTask, type PlanTask } from '../plan';
import {
  acceptanceIn,
  hasDoneStatus,
  labelValues,
  plainText,
  saysCut,
  saysDone,
  textAfter,
  withoutProgress,
  withoutStatus,
} from '../prose';
import { IdMatcher } from '../references';
import { addStatedOrder } from '../stated-order';
import { checksSaidIn } from '../steps';
import { readStoryOrder } from '../story-order';
import { strayBoxes } from '../structure';

const ID = String.raw`\bT-?\d+(?:\.\d+)*(?:-?[a-z](?![a-z0-9]))?\b`;
const ID_PREFIX = new RegExp(
  String.raw`^(?:task )?[^\p{L}\p{N}]{0,8}(?:\[P\] )?(${ID})(?![-–,/] ?T-?\d)[*_\]\x60~]{0,4}[:.：]?`,
  'iu',
);
const LEADING_TAGS = /^(?:\s*(?:\*\*)?(?:\[[^\]\n]{1,30}\](?!\()|[-–—:](?= ))(?:\*\*)?)*/;
/** Tags that become the node's edges, headings or state. */
const READ_TAG = /^\[(?:P|US ?\d+|x| |done|completed?)\]$/i;
/** Closing sections that restate the order or count the tasks. */
const DISCUSSION = /dependenc|execution order|parallel|implementation strategy|summary|progress|^format\b|next steps/i;

/** A task as it is written: an item, a heading or a table's row. */
interface SpecKitItem extends LineRange {
  block: MdBlock;
  id: string;
  text: string;
  details: string;
  state: PlanTask['state'];
}

export const specKit: Format = {
  name: 'spec-kit',
  label: 'Spec Kit',
  expects: 'lines like "- [ ] T001 Create src/app.ts"',
  companions: 'spec.md and plan.md',

  recognises({ markdown }) {
    const { items, headings, title } = markdown;
    const entries = entriesOf(markdown);
    if (entries.some(({ block }) => hasBox(block))) return true;
    // Without a checkbox, "T800" may be a printer in a list of problems.
    const numbered = entries.filter(({ id, block }) => /\d{3}/.test(id) || block.kind === 'heading');
    const isPhased = headings.some(isPhase);
    if (numbered.some(({ block }) => block.kind !== 'item' || isPhased) || numbered.length * 2 > items.length)
      return true;
    return isPhased && !items.some(hasBox) && /^tasks:/i.test(title?.text ?? '');
  },

  read({ markdown }, note) {
    const entries = withinLimit(entriesOf(markdown));
    const ids = new IdMatcher(ID, entries);
    const locate = phaseFinder(markdown);
    const parallel = new Map<PlanTask, Heading | undefined>();
    const tasks = entries.map(({ id, line, block, text, details, state }) => {
      const goal = withoutProgress(text.replace(LEADING_TAGS, '').replaceAll('[P]', ''));
      const whole = paragraphs(goal, details);
      const tags = (LEADING_TAGS.exec(text)![0].match(/\[.+?\]/g) ?? []).filter((tag) => !READ_TAG.test(tag));
      if (state === 'cut') note(line, `${id} is deferred or struck out, so it is cut.`);
      const task = newTask({
        id,
        line,
        state,
        goal,
        details: paragraphs(details, tags.length > 0 && `Tags: ${tags.join(' ')}`),
        needs: ids.neededBy(paragraphs(text, details), line),
        files: pathsIn(paragraphs(goal, ...labelValues(details, /files?|paths?|location/i))),
        acceptance: acceptanceIn(whole),
        checks: labelValues(details, /verify|verification/i).flatMap((value) => checksSaidIn(value, line, note)),
        ...locate(block),
      });
      if (/\[P\]/i.test(block.kind === 'table' ? text : block.text)) parallel.set(task, block.under.at(-1));
      return task;
    });

    const stages = listedOrder(tasks, parallel);
    const isTask = coveredBy(markdown, entries);
    const outsideTasks = markdown.blocks.filter((block) => !isTask(block.line));
    addStatedOrder(outsideTasks, ids, stages);
    readStoryOrder(outsideTasks, tasks, note);

    const discussion = discussionOf(markdown, entries);
    for (const { line, text } of discussion) {
      const exception = /depend|order/i.test(text)
        ? ', but for sentences like "T005 depends on T003" or "US2 can start after Phase 2"'
        : '';
      note(line, `"${plainText(text)}" is left out${exception}.`);
    }
    noteUnread(markdown, (line) => ID_PREFIX.exec(afterBox(line))?.[1], idsOf(tasks), note);
    return {
      title: titleText(markdown).replace(/^(implementation )?tasks\b:? */i, ''),
      context: textOutside(markdown, [...entries, ...discussion]),
      tasks,
      stages,
      unread: strayBoxes(
        markdown,
        [...entries, ...discussion, ...markdown.items.filter((item) => ID_PREFIX.test(item.text))],
        note,
        'A checkbox with no T-id',
      ),
    };
  },
};

function entriesOf(markdown: Markdown): SpecKitItem[] {
  const named = markdown.blocks.filter((block) => ID_PREFIX.test(block.text));
  const headed = named.filter((block) => block.kind === 'heading');
  const items = named.filter((block) => block.kind === 'item');
  // A checklist that repeats the ids of tasks written as headings only tracks their progress.
  const headedIds = new Set(headed.map(idOf));
  const boxed = items.filter((item) => hasBox(item) && !headedIds.has(idOf(item)));
  const tickedIds = new Set(items.filter(isTicked).map(idOf));
  const bare = items.filter(
    (item) => !item.under.some((heading) => heading.level > 1 && !isPhase(heading) && DISCUSSION.test(heading.text)),
  );
  const blocks = headed.length + boxed.length > 0 ? [...headed, ...boxed].sort((a, b) => a.line - b.line) : bare;
  if (blocks.length === 0) return rowsOf(markdown);

  const chosen = new Set<MdBlock>(blocks);
  return blocks.map((block) => {
    const inside = blocksIn(markdown, block);
    const subtasks = inside.filter((one) => chosen.has(one));
    const text = oneLine(textAfter(ID_PREFIX, block.text));
    const entry = { block, id: idOf(block), line: block.line, end: block.end, text };
    const isCut = saysCut(block.text) || saysCut(text);
    if (block.kind === 'item') {
      const isDone = block.box === undefined ? saysDone(block.text) : isTicked(block);
      const state = stateOf(isDone, isCut || block.box === '~');
      return { ...entry, details: detailsOf(markdown, block, subtasks), state };
    }
    const details = textOf(markdown, { line: block.line + 1, end: block.end }, subtasks);
    const boxes = inside.filter(hasBox);
    const isDone =
      /\[x\]/i.test(block.text) ||
      saysDone(text) ||
      tickedIds.has(entry.id) ||
      hasDoneStatus(details) ||
      (boxes.length > 0 && boxes.every(isTicked));
    return { ...entry, details: withoutStatus(details), state: stateOf(isDone, isCut) };
  });
}

const rowsOf = ({ blocks }: Markdown): SpecKitItem[] =>
  blocks.flatMap((block) =>
    (block.kind === 'table' ? block.rows : []).flatMap(({ line, cells: [first = '', ...rest] }) => {
      const id = ID_PREFIX.exec(first)?.[1];
      if (!id) return [];
      const isTick = (cell: string): boolean => /^(\[x\]|done)$/i.test(cell) || saysDone(cell);
      const text = rest.filter((cell) => cell && cell !== '[ ]' && !isTick(cell)).join(' – ');
      return [{ block, id, line, end: line, text, details: '', state: stateOf([first, ...rest].some(isTick), false) }];
    }),
  );

const idOf = (block: MdBlock): string => ID_PREFIX.exec(block.text)![1]!.replace(/^t/, 'T');

const stateOf = (isDone: boolean, isCut: boolean): PlanTask['state'] => (isDone ? 'done' : isCut ? 'cut' : 'planned');

/** The outermost sections that hold no task and only talk about them. */
function discussionOf({ headings, title }: Markdown, entries: SpecKitItem[]): Heading[] {
  const holding = new Set(entries.flatMap(({ block }) => [block, ...block.under]));
  const isLoose = (heading: Heading): boolean => heading.under.every((above) => above === title);
  return headings.filter((heading) => !holding.has(heading) && isLoose(heading) && DISCUSSION.test(heading.text));
}
