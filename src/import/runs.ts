// The commands that a task says to run, and what it expects of them.
import { groupBy, unique } from '../graph/collections';
import { head, oneLine } from '../text/excerpt';
import { classify, commandsOf, commitMessagesIn, isProgram, reject } from './commands';
import type { Fence, MdBlock } from './markdown';
import type { AddNote } from './notes';
import { labelled, labelValue, plainText } from './prose';

export interface Run {
  line: number;
  command: string;
  /** `unread`: the plan says what to expect, in words that are not understood. */
  expected: 'pass' | 'fail' | 'unsaid' | 'unread';
  /** Why it may be no command to run. It then gets a note, unless the task runs it elsewhere. */
  doubt?: string;
}

const RUN_LABEL = /(?:then |re-?)?run(?: .*)?|verify|verification|validation|command/i;
const CHECK_LABEL = /^(?:\w+ )?(?:tests?|build|lint|checks?|typecheck)$/i;
const STEP = /^\W*step \d/i;
const RUNNING_STEP = /^\W*step \d+\W+(?:.{0,200}(?:,| and| then) )?(?:run|verify)\b/i;
const SHELL = /^(?:bash|sh|shell|zsh|console)$/;
/** "Run `npm test` and see it pass", or a command that starts its line. */
const RUNNING_SENTENCE = /^(?:[\d.:]{1,10} )?(?:(?:re-?)?run |execute |(?:verify|ensure|confirm) (?:that )?)?(?=`)/i;
const SAYS_FAIL = /\bfail(?:s|ing|ed)?\b|\bred\b/i;

/** "Run the tests (`npm test`)" and "All pass: run `npm test`", but not "Do not run" or "Have the hook run". */
const RUNNING_CLAUSE =
  /(?:^(?:[\d.:]{1,10} )?|[.:;,] |\b(?:and|then) )\**(?:(?:re-?)?run|execute)\b\**(?: [\w -]{1,50}?)?[ :(]{1,3}(?=`)|(?:运行|执行) ?(?=`)/i;
const RUNNING_VERB = /^(?:(?:re-?)?run |execute |(?:运行|执行) ?)/i;
/** What ends a command that has no quotes: its result, the next clause, or another script. */
const COMMAND_END =
  / (?:passes|succeeds|compiles|builds|completes|exits|fails|should|must|and|to|[—–-])(?: |\.?$)|[,.;](?: |$)(?<!\.\. ?| \. ?)| \(| ?[^ -~]|$/;
const PROSE_WORD =
  /`| (?:the|a|all|shows?|is|are|with|without|returns|in|on|for|from|has|runs|works|still|then|if|or)(?: |$)/;

/** The commands in a text that starts with one: "`a`, `b` and `c`". */
const quotedIn = (text: string): string[] =>
  [...text.matchAll(/(?:^|(?:,|and|then) )`([^`]+)`/g)].map((match) => match[1]!);

/**
 * A command follows `Run:` on its line or in a fence below. A fence needs no `Run:` if `Expected:` follows it, or if
 * its step says to run something. Where `isAllRuns`, as in a section on verification, every command counts.
 */
export function runsIn(blocks: MdBlock[], isAllRuns = false): Run[] {
  const runs: Run[] = [];
  const doubtful: Run[] = [];
  let pending: Run[] = [];
  let step = '';
  let expectsFence = false;
  let unreadFence: Fence | undefined;
  /** The commands of the line above, if its label is in another language. */
  let foreign: Run[] = [];
  const add = (script: string, line: number): Run[] => {
    const expected = SAYS_FAIL.test(step) && !/pass|green/i.test(step) ? 'fail' : 'unsaid';
    const commits = script.includes('git commit');
    const added = commandsOf(script)
      .filter((command) => !/^git (add|commit)\b/.test(command) && (!commits || classify(command).kind === 'check'))
      .map((command): Run => ({ line, command, expected }));
    for (const run of added) for (const list of [runs, pending]) list.push(run);
    return added;
  };
  const addSaid = (text: string, line: number, isAllRuns: boolean): void => {
    const bare = unquotedIn(text, isAllRuns);
    const isClear = bare !== undefined && !PROSE_WORD.test(bare.replace(/(["']).*?\1/g, ''));
    if (bare && !isClear && classify(bare).kind === 'check')
      doubtful.push({ line, command: bare, expected: 'unsaid', doubt: 'it is not clear where the command ends' });
    const said = expectationOf(text.replace(bare ?? '', '').replace(/`[^`]*`/g, ''));
    for (const one of (isClear ? [bare] : sentenceCommands(text, isAllRuns)).flatMap((command) => add(command, line)))
      if (said === 'fail') one.expected = said;
  };
  for (const block of blocks) {
    if (block.kind === 'fence') {
      const isShell = SHELL.test(block.language);
      const isCode = !(isShell || block.language === 'text') || block.text.startsWith('#!');
      expectsFence ||= isShell && (isAllRuns || RUNNING_STEP.test(step));
      if (expectsFence && !isCode) add(block.text, block.line + 1);
      [unreadFence, expectsFence] = [expectsFence || isCode ? undefined : block, false];
      continue;
    }
    for (const [offset, written] of block.text.split('\n').entries()) {
      const [text, line] = [written.trim(), block.line + offset];
      const run = labelValue(text, RUN_LABEL);
      const other = run === undefined ? labelled(text) : undefined;
      const remark = /`[^`]{0,20}?((?:should|must|will|to) fail|FAIL)[^`]*$/.exec(run ?? '')?.[1];
      const expected =
        /\bexpect(?:ed)?(?: \w+)?[*_]{0,2}:[*_]{0,2}(.*)/i.exec(text)?.[1] ??
        remark ??
        /^\W*((?:PASS|FAIL)\b.*)/.exec(other?.value ?? '')?.[1];
      if (STEP.test(text)) [step, pending] = [text, []];
      if (other && !other.value.startsWith('`')) for (const one of foreign) one.expected = 'unread';
      foreign = [];
      if (run !== undefined) {
        for (const command of quotedIn(run.split(/expect/i)[0]!)) add(command, line);
        if (/^[a-z.][^`]*[^.:`]$/.test(run) && /^\W*run\W*:/i.test(text)) add(run, line);
        else if (!run.startsWith('`') && !/^\W*(?:then |re-?)?run\W*:/i.test(text)) addSaid(run, line, isAllRuns);
      } else if (other && /^`[^`]+`./.test(other.value)) {
        if (!/\b(?:not?|never|before|old)\b/i.test(other.label))
          addSaid(other.value, line, isAllRuns || CHECK_LABEL.test(other.label));
      } else if (other?.value.startsWith('`')) {
        // Whatever the label means, a test, build or lint command that stands alone after it is there to be run.
        const command = /^`([^`]+)`$/.exec(other.value)?.[1] ?? '';
        const isRun = isProgram(command) && (isAllRuns || !/\b(?:not?|never|before|old)\b/i.test(other.label));
        if (isRun && classify(command).kind === 'check') foreign = add(command, line);
      } else addSaid(text, line, isAllRuns);
      for (const command of quotedAnywhere(text).filter(mayBeCheck))
        doubtful.push({ line, command, expected: 'unsaid', doubt: 'the plan does not clearly say to run it' });
      if (expected !== undefined) {
        if (unreadFence && pending.length === 0) add(unreadFence.text, unreadFence.line + 1);
        for (const one of pending) one.expected = expectationOf(expected) ?? one.expected;
        pending = [];
      }
      expectsFence = run === '' || /^\W*step \d+\W+(?:run|verify)\b/i.test(text);
      unreadFence = undefined;
    }
  }
  return [...runs, ...doubtful];
}

/** A lone word, such as `vitest`, is more often the name of a tool. */
const mayBeCheck = (code: string): boolean => code.includes(' ') && isProgram(code) && classify(code).kind === 'check';

const quotedAnywhere = (text: string): string[] => [...text.matchAll(/`([^`]+)`/g)].map((match) => match[1]!);

/** A command with no quotes around it, at the start of a text: "Run npm test and …", "cargo build compiles". */
function unquotedIn(text: string, isAllRuns: boolean): string | undefined {
  if (!isAllRuns && !RUNNING_VERB.test(text)) return undefined;
  const rest = text.replace(RUNNING_VERB, '');
  const end = rest.replace(/(["']).*?\1/g, (quoted) => 'x'.repeat(quoted.length)).search(COMMAND_END);
  return isProgram(rest.slice(0, end)) ? rest.slice(0, end) : undefined;
}

function sentenceCommands(text: string, isAllRuns: boolean): string[] {
  const opening = RUNNING_SENTENCE.exec(text)?.[0];
  if (isAllRuns) return quotedAnywhere(text).filter(isProgram);
  if (opening === undefined) {
    const clause = RUNNING_CLAUSE.exec(text);
    return clause ? quotedIn(text.slice(clause.index + clause[0].length)).filter(isProgram) : [];
  }
  // Without a verb, a command is one to run only if little follows it: "`npm test` passes".
  const isBare = !/[a-z]/i.test(opening);
  if (
    isBare &&
    !/^[^`]*`[^`]+`(?:\W{1,5}(?:(?:all|must|should|still) )?(?:pass|succeed|compile|exits 0)\w*\b.*| ?(?:が成功|が通|通过).*|\.?)$/i.test(
      text,
    )
  )
    return [];
  const commands = quotedIn(text.slice(opening.length)).filter(isProgram);
  return isBare ? commands.filter((command) => classify(command).kind === 'check') : commands;
}

function expectationOf(text: string): Run['expected'] | undefined {
  // Ignore a clause like "if it fails, …".
  const said = plainText(head(text, 300)).replace(/[.;(] ?if\b.*/i, '');
  if (/^\W*(?:(?:all|both|the)\b[\w ]{0,30})?pass/i.test(said) && !/\bFAIL/.test(said)) return 'pass';
  if (/[(（]red[)）]|(?<![无零有])失[败敗](?!しない)/i.test(said)) return 'fail';
  const affirmed = said.replace(/(?:\b(?:no|0|zero|without|not|fix|resolve|address)\b|[无零]|没有)[\w /-]{0,60}/gi, '');
  if (/\bfail|\berrors?\b|\bred\b|non-?zero|exits? (?:with )?(?:code )?[1-9]/i.test(affirmed)) return 'fail';
  if (/not (?:yet )?(?:compile|build)/i.test(said)) return 'fail';
  return /pass|succe|exits? (?:with )?(?:code )?0/i.test(said) ? 'pass' : undefined;
}

function verdictOn(command: string, expected: Run['expected'], times: number): ReturnType<typeof classify> {
  if (expected === 'fail') return reject('it is expected to fail');
  // In any language, a command that is run a second time is run to pass.
  if (expected === 'unread' && times === 1) return reject('what is expected of it was not understood');
  return classify(command, expected === 'pass');
}

/** A command's last expectation counts: most are run once to fail, and again to pass. */
export function checksOf(all: Run[], note: AddNote): string[] {
  const runs = all.filter((run) => !run.doubt);
  const noteLeftOut = ({ line, command }: Run, because: string): void =>
    note(line, `\`${head(oneLine(command), 80)}\` is not taken as a check: ${because}.`);
  for (const [command, [first]] of groupBy(all, (run) => run.command))
    if (first?.doubt && !runs.some((run) => run.command.endsWith(command))) noteLeftOut(first, first.doubt);
  const counts = groupBy(runs, (run) => run.command);
  const last = new Map(runs.map((run) => [run.command, run]));
  return unique(
    [...last.values()].flatMap((run) => {
      const verdict = verdictOn(run.command, run.expected, counts.get(run.command)!.length);
      if (verdict.kind === 'check') return [verdict.command];
      noteLeftOut(run, verdict.because);
      return [];
    }),
  );
}

export function commitMessageOf(blocks: MdBlock[], line: number, note: AddNote): string | undefined {
  const messages = unique(blocks.flatMap((block) => commitMessagesIn(block.text)));
  if (messages.length > 1)
    note(line, `This task commits ${messages.length} times and lands once, with its last message.`);
  return messages.at(-1);
}
