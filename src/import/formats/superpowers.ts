// A superpowers plan: `### Task N: name` sections, done one after another.
import { unique } from '../../graph/collections';
import { head, oneLine } from '../../text/excerpt';
import { classify, commandsOf, commitMessagesIn, reject } from '../commands';
import { withinLimit } from '../errors';
import {
  blocksIn,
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
import type { AddNote } from '../notes';
import { cleanPath, pathsIn } from '../paths';
import { isPhase, phaseFinder } from '../phases';
import { type Format, listedOrder, newTask, type PlanTask } from '../plan';
import {
  acceptanceIn,
  hasDoneStatus,
  headingsAsLabels,
  labelValue,
  labelValues,
  plainText,
  saysCut,
  saysDone,
  textAfter,
  withoutProgress,
  withoutStatus,
} from '../prose';
import { IdMatcher } from '../references';

const ID = String.raw`[A-Z]?\d+(?:\.\d+)*[a-z]?\b`;
const ID_PREFIX = new RegExp(
  String.raw`^(?:\[.\] )?[^\p{L}\p{N}]{0,6}(?:task|任务) ?#?(${ID})(?:\*\*)?\s*[:.：)–—-]?\s*`,
  'iu',
);

/** A `Run:` line's command, and what the plan expects of it. */
interface RunLine {
  line: number;
  command: string;
  expected: 'pass' | 'fail' | 'unsaid';
}

interface TaskSection {
  id: string;
  heading: Heading;
  range: LineRange;
}

export const superpowers: Format = {
  name: 'superpowers',
  label: 'superpowers',
  expects: 'headings like "### Task 1: Add the parser"',

  recognises({ markdown: { headings, items }, text }) {
    // Kiro's numbered checkboxes are sometimes under such headings too.
    const isKiro = items.some((item) => hasBox(item) && /^\d+\.\d/.test(item.text)) && !/\*\*files/i.test(text);
    return (headings.some((heading) => ID_PREFIX.test(heading.text)) && !isKiro) || text.includes('REQUIRED SUB-SKILL');
  },

  read({ markdown }, note) {
    const sections = withinLimit(sectionsOf(markdown));
    const ids = new IdMatcher(ID, sections);
    // Other headings don't count: tasks are often nested under an unrelated section, such as the constraints.
    const locate = phaseFinder(markdown, (heading) => isPhase(heading) || ID_PREFIX.test(heading.text));
    const runs = new Map<PlanTask, RunLine[]>();
    const tasks = sections.map(({ id, heading, range }) => {
      const blocks = blocksIn(markdown, heading, range);
      const boxes = blocks.filter(hasBox);
      const body = { line: heading.line + 1, end: range.end };
      const details = withoutStatus(textOf(markdown, body));
      const fences = blocks.filter((block) => block.kind === 'fence');
      const prose = headingsAsLabels(textOf(markdown, body, fences));
      const isMarked = saysDone(heading.text) || /^\[x\]/i.test(heading.text) || hasDoneStatus(prose);
      const isDone = boxes.length > 0 ? boxes.every(isTicked) : isMarked;
      if (isMarked && !isDone)
        note(heading.line, `Task ${id} is marked as done but has open boxes, and is taken as not done.`);
      const goal = withoutProgress(textAfter(ID_PREFIX, heading.text)) || plainText(heading.text);
      const dependencies = labelValues(prose, /depends on|dependencies|blocked by|prerequisites?/i);
      const isCut = !isDone && (saysCut(heading.text) || saysCut(goal));
      if (isCut) note(heading.line, `Task ${id} is deferred or struck out, so it is cut.`);
      const ran = runsIn(markdown, blocks);
      const task = newTask({
        id,
        line: heading.line,
        state: isDone ? 'done' : isCut ? 'cut' : 'planned',
        goal,
        details,
        needs: dependencies.flatMap((value) =>
          ids.neededBy(`needs ${value.replace(/(?<=.)\btasks? /gi, '')}`, heading.line),
        ),
        files: filesIn(prose, heading.line, note),
        acceptance: acceptanceIn(prose),
        checks: checksOf(ran, note),
        commitMessage: commitMessageOf(blocks, heading.line, note),
        ...locate(heading),
      });
      runs.set(task, ran);
      return task;
    });
    tieUnfinished(tasks, runs);
    const headed = markdown.headings.flatMap((heading) => idOf(heading.text) ?? []);
    noteUnread(markdown, (line) => idOf(/^#+ ?(.*)/.exec(line)?.[1] ?? ''), headed, note);

    // Drop the instruction to run the whole plan with a skill: each agent has one task.
    const skillNotes = markdown.blocks.filter(
      (block) => block.kind === 'paragraph' && block.text.includes('REQUIRED SUB-SKILL'),
    );
    const context = textOutside(markdown, [...sections.map(({ range }) => range), ...skillNotes]);
    return {
      title: titleText(markdown).replace(/[ :–—-]{0,3}implementation plan$/i, ''),
      outcome: labelValues(context, /goal/i)[0],
      context,
      tasks,
      stages: listedOrder(tasks),
    };
  },
};

const idOf = (heading: string): string | undefined => ID_PREFIX.exec(heading)?.[1];

/** A task with subtasks and no steps is only their phase. A "Step" heading at a task's own level extends that task. */
function sectionsOf(markdown: Markdown): TaskSection[] {
  const { headings } = markdown;
  const firstChildren = new Map<Heading, Heading>();
  for (const child of headings.filter(({ text }) => idOf(text)).reverse())
    for (const parent of child.under) firstChildren.set(parent, child);
  const sections: TaskSection[] = [];
  for (const heading of headings) {
    const previous = sections.at(-1)?.range;
    const child = firstChildren.get(heading);
    const range = { line: heading.line, end: child ? child.line - 1 : heading.end };
    const id = idOf(heading.text);
    if (id && (!child || /\*\*step \d/i.test(textOf(markdown, range)))) sections.push({ id, heading, range });
    else if (previous?.end === heading.line - 1 && /^\W*(step \d|files\b)/i.test(heading.text))
      previous.end = range.end;
  }
  return sections;
}

function filesIn(prose: string, line: number, note: AddNote): string[] {
  const entries = labelValues(prose, /files?(?: to [\w/ ]+| touched| changed| affected)?/i);
  const written = entries.filter((entry) => !/^\W*(read|reference|see|none|no )/i.test(entry));
  return unique(
    written.flatMap((entry) => {
      // What follows the paths is a remark, which may quote code.
      const [named = ''] = entry.split(/ [(—–] ?| --? /);
      const quoted = [...named.matchAll(/`([^`]+)`/g)]
        .map((match) => match[1]!)
        .filter((code) => !/\(\)|=|^[^/.]* /.test(code));
      const paths = quoted.length > 0 ? quoted.flatMap(cleanPath) : pathsIn(entry);
      if (paths.length === 0) note(line, `No path in the repository was found in "${head(entry, 80)}".`);
      return paths;
    }),
  );
}

const RUNNING_STEP = /^\W*step \d+\W+(?:.{0,200}(?:,| and| then) )?(?:run|verify)\b/i;

const SHELL = /^(?:bash|sh|shell|zsh|console)$/;

const languageOf = ({ lines }: Markdown, fence: MdBlock): string =>
  /[`~]{3} ?(\w+)/.exec(lines[fence.line - 1]!)?.[1]!.toLowerCase() ?? 'text';

/**
 * A command follows `Run:` on its line or in a fence below. A fence needs no `Run:` if `Expected:` follows it, or if
 * its step says to run something.
 */
function runsIn(markdown: Markdown, blocks: MdBlock[]): RunLine[] {
  const runs: RunLine[] = [];
  let pending: RunLine[] = [];
  let step = '';
  let expectsFence = false;
  let unreadFence: MdBlock | undefined;
  const add = (script: string, line: number): void => {
    const commands = commandsOf(script).filter((command) => !/^git (add|commit)\b/.test(command));
    const expected = /\b(?:red|fails?|failing)\b/i.test(step) && !/pass|green/i.test(step) ? 'fail' : 'unsaid';
    const commits = script.includes('git commit');
    for (const command of commands) {
      if (commits && classify(command).kind !== 'check') continue;
      const run: RunLine = { line, command, expected };
      runs.push(run);
      pending.push(run);
    }
  };
  for (const block of blocks) {
    if (block.kind === 'fence') {
      const language = languageOf(markdown, block);
      const isCode = !(SHELL.test(language) || language === 'text') || block.text.startsWith('#!');
      expectsFence ||= RUNNING_STEP.test(step) && SHELL.test(language);
      if (expectsFence && !isCode) add(block.text, block.line + 1);
      [unreadFence, expectsFence] = [expectsFence || isCode ? undefined : block, false];
      continue;
    }
    for (const [offset, text] of block.text.split('\n').entries()) {
      const run = labelValue(text, /(?:then |re-?)?run(?: .*)?|verify|command/i);
      const remark = /`[^`]{0,20}?((?:should|must|will|to) fail|FAIL)[^`]*$/.exec(run ?? '')?.[1];
      const expected = /\bexpect(?:ed)?(?: \w+)?[*_]{0,2}:[*_]{0,2}(.*)/i.exec(text)?.[1] ?? remark;
      if (/^\W*step \d/i.test(text)) [step, pending] = [text, []];
      const quoted = [...(run?.split(/expect/i)[0] ?? '').matchAll(/(?:^|(?:,|and|then) )`([^`]+)`/g)];
      for (const [, command = ''] of quoted) add(command, block.line + offset);
      if (run && /^[a-z.][^`]*[^.:`]$/.test(run) && /^\W*run\W*:/i.test(text)) add(run, block.line + offset);
      if (expected !== undefined) {
        if (unreadFence && pending.length === 0) add(unreadFence.text, unreadFence.line + 1);
        for (const one of pending) one.expected = expectationOf(expected) ?? one.expected;
        pending = [];
      }
      expectsFence = run === '' || /^\W*step \d+\W+(?:run|verify)\b/i.test(text);
      unreadFence = undefined;
    }
  }
  return runs;
}

function expectationOf(text: string): RunLine['expected'] | undefined {
  // Ignore a clause like "if it fails, …".
  const said = plainText(head(text, 300)).replace(/[.;(] ?if\b.*/i, '');
  if (/^\W*(?:(?:all|both|the)\b[\w ]{0,30})?pass/i.test(said) && !/\bFAIL/.test(said)) return 'pass';
  const affirmed = said.replace(/\b(?:no|0|zero|without|not)\b[\w /-]{0,30}/gi, '');
  if (/\bfail|\berrors?\b|\bred\b|non-?zero|exits? (?:with )?(?:code )?[1-9]/i.test(affirmed)) return 'fail';
  if (/not (?:yet )?(?:compile|build)/i.test(said)) return 'fail';
  return /pass|succe|exits? (?:with )?(?:code )?0/i.test(said) ? 'pass' : undefined;
}

/** A command's last expectation counts: most are run once to fail, and again to pass. */
function checksOf(runs: RunLine[], note: AddNote): string[] {
  const last = new Map(runs.map((run) => [run.command, run]));
  return unique(
    [...last.values()].flatMap(({ line, command, expected }) => {
      const verdict = expected === 'fail' ? reject('it is expected to fail') : classify(command, expected === 'pass');
      if (verdict.kind === 'check') return [verdict.command];
      note(line, `\`${head(oneLine(command), 80)}\` is not taken as a check: ${verdict.because}.`);
      return [];
    }),
  );
}

function commitMessageOf(blocks: MdBlock[], line: number, note: AddNote): string | undefined {
  const messages = unique(blocks.flatMap((block) => commitMessagesIn(block.text)));
  if (messages.length > 1)
    note(line, `This task commits ${messages.length} times and lands once, with its last message.`);
  return messages.at(-1);
}

/** A task that ends with a failing check lands with the first in which that command passes, or else with the next. */
function tieUnfinished(tasks: PlanTask[], runs: Map<PlanTask, RunLine[]>): void {
  for (const [index, task] of tasks.entries()) {
    const last = runs.get(task)!.findLast((run) => classify(run.command).kind === 'check');
    if (last?.expected !== 'fail') continue;
    const later = tasks.slice(index + 1).filter((other) => other.state !== 'cut');
    task.landsWith = later.find((other) => other.checks.includes(last.command)) ?? later[0];
  }
}
