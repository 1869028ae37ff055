// A superpowers plan: `### Task N: name` sections, done one after another.
import { unique } from '../../graph/collections';
import { head, oneLine } from '../../text/excerpt';
import { commandsOf, commitMessagesIn, judge } from '../commands';
import { withinLimit } from '../errors';
import { blocksIn, hasBox, isTicked, noteStrays, textOf, textOutside, titleText } from '../markdown';
import type { Block, Heading, Markdown, Span } from '../markdown';
import { cleanPath, pathsIn } from '../paths';
import { isPhase, placer } from '../phases';
import { newTask, stagesOf, type Format, type Notify, type Task } from '../plan';
import {
  acceptanceIn,
  after,
  hasDoneStatus,
  withoutStatus,
  labelled,
  labelledValues,
  plain,
  saysCut,
  saysDone,
  headingsAsLabels,
  withoutProgress,
} from '../prose';
import { Ids } from '../references';

const ID = String.raw`[A-Z]?\d+(?:\.\d+)*[a-z]?\b`;
const OPENING = new RegExp(
  String.raw`^(?:\[.\] )?[^\p{L}\p{N}]{0,6}(?:task|任务) ?#?(${ID})(?:\*\*)?\s*[:.：)–—-]?\s*`,
  'iu',
);

/** A `Run:` line's command, and what the plan expects of it. */
interface Run {
  line: number;
  command: string;
  expected: 'pass' | 'fail' | 'unsaid';
}

interface TaskSection {
  id: string;
  heading: Heading;
  span: Span;
}

export const superpowers: Format = {
  name: 'superpowers',
  label: 'superpowers',
  expects: 'headings like "### Task 1: Add the parser"',

  recognises({ markdown: { headings, items }, text }) {
    // Kiro's numbered checkboxes are sometimes set under such headings too.
    const isKiro = items.some((item) => hasBox(item) && /^\d+\.\d/.test(item.text)) && !/\*\*files/i.test(text);
    return (headings.some((heading) => OPENING.test(heading.text)) && !isKiro) || text.includes('REQUIRED SUB-SKILL');
  },

  read({ markdown }, note) {
    const sections = withinLimit(sectionsOf(markdown));
    const ids = new Ids(ID, sections);
    // Other headings don't count: tasks are often nested under an unrelated section, such as the constraints.
    const place = placer(markdown, (heading) => isPhase(heading) || OPENING.test(heading.text));
    const runs = new Map<Task, Run[]>();
    const tasks = sections.map(({ id, heading, span }) => {
      const blocks = blocksIn(markdown, heading, span);
      const boxes = blocks.filter(hasBox);
      const body = { line: heading.line + 1, end: span.end };
      const details = withoutStatus(textOf(markdown, body));
      const fences = blocks.filter((block) => block.kind === 'fence');
      const prose = headingsAsLabels(textOf(markdown, body, fences));
      const isMarked = saysDone(heading.text) || /^\[x\]/i.test(heading.text) || hasDoneStatus(prose);
      const isDone = boxes.length > 0 ? boxes.every(isTicked) : isMarked;
      if (isMarked && !isDone)
        note(heading.line, `Task ${id} is marked as done but has open boxes, and is taken as not done.`);
      const goal = withoutProgress(after(OPENING, heading.text)) || plain(heading.text);
      const dependencies = labelledValues(prose, /depends on|dependencies|blocked by|prerequisites?/i);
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
        ...place(heading),
      });
      runs.set(task, ran);
      return task;
    });
    tieUnfinished(tasks, runs);
    const headed = markdown.headings.flatMap((heading) => idOf(heading.text) ?? []);
    noteStrays(markdown, (line) => idOf(/^#+ ?(.*)/.exec(line)?.[1] ?? ''), headed, note);

    // Drop the instruction to run the whole plan with a skill: each agent has one task.
    const skillNotes = markdown.blocks.filter(
      (block) => block.kind === 'paragraph' && block.text.includes('REQUIRED SUB-SKILL'),
    );
    const context = textOutside(markdown, [...sections.map(({ span }) => span), ...skillNotes]);
    return {
      title: titleText(markdown).replace(/[ :–—-]{0,3}implementation plan$/i, ''),
      outcome: labelledValues(context, /goal/i)[0],
      context,
      tasks,
      stages: stagesOf(tasks),
    };
  },
};

const idOf = (heading: string): string | undefined => OPENING.exec(heading)?.[1];

/** A task with subtasks and no steps is only their phase. A "Step" heading at a task's own level extends that task. */
function sectionsOf(markdown: Markdown): TaskSection[] {
  const { headings } = markdown;
  const firstChildren = new Map<Heading, Heading>();
  for (const child of headings.filter(({ text }) => idOf(text)).reverse())
    for (const parent of child.under) firstChildren.set(parent, child);
  const sections: TaskSection[] = [];
  for (const heading of headings) {
    const previous = sections.at(-1)?.span;
    const child = firstChildren.get(heading);
    const span = { line: heading.line, end: child ? child.line - 1 : heading.end };
    const id = idOf(heading.text);
    if (id && (!child || /\*\*step \d/i.test(textOf(markdown, span)))) sections.push({ id, heading, span });
    else if (previous?.end === heading.line - 1 && /^\W*(step \d|files\b)/i.test(heading.text)) previous.end = span.end;
  }
  return sections;
}

function filesIn(prose: string, line: number, note: Notify): string[] {
  const entries = labelledValues(prose, /files?(?: to [\w/ ]+| touched| changed| affected)?/i);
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

const languageOf = ({ lines }: Markdown, fence: Block): string =>
  /[`~]{3} ?(\w+)/.exec(lines[fence.line - 1]!)?.[1]!.toLowerCase() ?? 'text';

/**
 * A command follows `Run:` on its line or in a fence below. A fence needs no `Run:` if `Expected:` follows it, or if
 * its step says to run something.
 */
function runsIn(markdown: Markdown, blocks: Block[]): Run[] {
  const runs: Run[] = [];
  let pending: Run[] = [];
  let step = '';
  let announced = false;
  let loose: Block | undefined;
  const add = (script: string, line: number): void => {
    const commands = commandsOf(script).filter((command) => !/^git (add|commit)\b/.test(command));
    const expected = /\b(?:red|fails?|failing)\b/i.test(step) && !/pass|green/i.test(step) ? 'fail' : 'unsaid';
    const added = (
      script.includes('git commit') ? commands.filter((command) => judge(command).kind === 'check') : commands
    ).map((command): Run => ({ line, command, expected }));
    pending = pending.concat(added);
    for (const run of added) runs.push(run);
  };
  for (const block of blocks) {
    if (block.kind === 'fence') {
      const language = languageOf(markdown, block);
      const isCode = !(SHELL.test(language) || language === 'text') || block.text.startsWith('#!');
      announced ||= RUNNING_STEP.test(step) && SHELL.test(language);
      if (announced && !isCode) add(block.text, block.line + 1);
      [loose, announced] = [announced || isCode ? undefined : block, false];
      continue;
    }
    for (const [offset, text] of block.text.split('\n').entries()) {
      const run = labelled(text, /(?:then |re-?)?run(?: .*)?|verify|command/i);
      const remark = /`[^`]{0,20}?((?:should|must|will|to) fail|FAIL)[^`]*$/.exec(run ?? '')?.[1];
      const expected = /\bexpect(?:ed)?(?: \w+)?[*_]{0,2}:[*_]{0,2}(.*)/i.exec(text)?.[1] ?? remark;
      if (/^\W*step \d/i.test(text)) [step, pending] = [text, []];
      const quoted = [...(run?.split(/expect/i)[0] ?? '').matchAll(/(?:^|(?:,|and|then) )`([^`]+)`/g)];
      for (const [, command = ''] of quoted) add(command, block.line + offset);
      if (run && /^[a-z.][^`]*[^.:`]$/.test(run) && /^\W*run\W*:/i.test(text)) add(run, block.line + offset);
      if (expected !== undefined) {
        if (loose && pending.length === 0) add(loose.text, loose.line + 1);
        for (const one of pending) one.expected = expectationOf(expected) ?? one.expected;
        pending = [];
      }
      announced = run === '' || /^\W*step \d+\W+(?:run|verify)\b/i.test(text);
      loose = undefined;
    }
  }
  return runs;
}

function expectationOf(text: string): Run['expected'] | undefined {
  // Ignore a clause like "if it fails, …".
  const said = plain(head(text, 300)).replace(/[.;(] ?if\b.*/i, '');
  if (/^\W*(?:(?:all|both|the)\b[\w ]{0,30})?pass/i.test(said) && !/\bFAIL/.test(said)) return 'pass';
  const affirmed = said.replace(/\b(?:no|0|zero|without|not)\b[\w /-]{0,30}/gi, '');
  if (
    /\bfail|\berrors?\b|\bred\b|non-?zero|exits? (?:with )?(?:code )?[1-9]/i.test(affirmed) ||
    /not (?:yet )?(?:compile|build)/i.test(said)
  )
    return 'fail';
  return /pass|succe|exits? (?:with )?(?:code )?0/i.test(said) ? 'pass' : undefined;
}

/** A command's last expectation counts: most are run once to fail, and again to pass. */
function checksOf(runs: Run[], note: Notify): string[] {
  const last = new Map(runs.map((run) => [run.command, run]));
  return unique(
    [...last.values()].flatMap(({ line, command, expected }) => {
      const verdict =
        expected === 'fail'
          ? { kind: 'other' as const, because: 'it is expected to fail' }
          : judge(command, expected === 'pass');
      if (verdict.kind === 'check') return [verdict.command];
      note(line, `\`${head(oneLine(command), 80)}\` is not taken as a check: ${verdict.because}.`);
      return [];
    }),
  );
}

function commitMessageOf(blocks: Block[], line: number, note: Notify): string | undefined {
  const messages = unique(blocks.flatMap((block) => commitMessagesIn(block.text)));
  if (messages.length > 1)
    note(line, `This task commits ${messages.length} times and lands once, with its last message.`);
  return messages.at(-1);
}

/** A task that ends with a failing check lands with the first in which that command passes, or else with the next. */
function tieUnfinished(tasks: Task[], runs: Map<Task, Run[]>): void {
  for (const [index, task] of tasks.entries()) {
    const last = runs.get(task)!.findLast((run) => judge(run.command).kind === 'check');
    if (last?.expected !== 'fail') continue;
    const later = tasks.slice(index + 1).filter((other) => other.state !== 'cut');
    task.landsWith = later.find((other) => other.checks.includes(last.command)) ?? later[0];
  }
}
