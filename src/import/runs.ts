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
}

const RUN_LABEL = /(?:then |re-?)?run(?: .*)?|verify|verification|validation|command/i;
const STEP = /^\W*step \d/i;
const RUNNING_STEP = /^\W*step \d+\W+(?:.{0,200}(?:,| and| then) )?(?:run|verify)\b/i;
const SHELL = /^(?:bash|sh|shell|zsh|console)$/;
/** "Run `npm test` and see it pass", or a command that starts its line. */
const RUNNING_SENTENCE = /^(?:[\d.:]{1,10} )?(?:(?:re-?)?run |execute |(?:verify|ensure|confirm) (?:that )?)?(?=`)/i;
const SAYS_FAIL = /\bfail(?:s|ing|ed)?\b|\bred\b/i;

/** The commands in a text that starts with one: "`a`, `b` and `c`". */
const quotedIn = (text: string): string[] =>
  [...text.matchAll(/(?:^|(?:,|and|then) )`([^`]+)`/g)].map((match) => match[1]!);

/**
 * A command follows `Run:` on its line or in a fence below. A fence needs no `Run:` if `Expected:` follows it, or if
 * its step says to run something. Where `isAllRuns`, as in a section on verification, every command counts.
 */
export function runsIn(blocks: MdBlock[], isAllRuns = false): Run[] {
  const runs: Run[] = [];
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
      } else if (other?.value.startsWith('`')) {
        // Whatever the label means, a test, build or lint command that stands alone after it is there to be run.
        const command = /^`([^`]+)`$/.exec(other.value)?.[1] ?? '';
        const isRun = isProgram(command) && (isAllRuns || !/\b(?:not?|never|before|old)\b/i.test(other.label));
        if (isRun && classify(command).kind === 'check') foreign = add(command, line);
      } else {
        const said = expectationOf(text.replace(/`[^`]*`/g, ''));
        for (const one of sentenceCommands(text, isAllRuns).flatMap((command) => add(command, line)))
          if (said === 'fail') one.expected = said;
      }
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

function sentenceCommands(text: string, isAllRuns: boolean): string[] {
  const opening = RUNNING_SENTENCE.exec(text)?.[0];
  if (isAllRuns) {
    const bare = /^(.*?)(?: (?:passes|succeeds))?\.?$/.exec(text.replace(/(\.\.\.|\s\.)$/, '$1.'))![1]!;
    const isProse = /`| (?:the|should|shows?|is|and|with|returns|in|has|to) /.test(bare.replace(/(["']).*?\1/g, ''));
    return (isProse ? [...text.matchAll(/`([^`]+)`/g)].map((match) => match[1]!) : [bare]).filter(isProgram);
  }
  if (opening === undefined) return [];
  // Without a verb, a command is one to run only if little follows it: "`npm test` passes".
  const isBare = !/[a-z]/i.test(opening);
  if (isBare && !/^[^`]*`[^`]+`(?:\W{1,5}(?:all )?(?:pass|succeed)\w*\b.*|\.?)$/i.test(text)) return [];
  const commands = quotedIn(text.slice(opening.length)).filter(isProgram);
  return isBare ? commands.filter((command) => classify(command).kind === 'check') : commands;
}

function expectationOf(text: string): Run['expected'] | undefined {
  // Ignore a clause like "if it fails, …".
  const said = plainText(head(text, 300)).replace(/[.;(] ?if\b.*/i, '');
  if (/^\W*(?:(?:all|both|the)\b[\w ]{0,30})?pass/i.test(said) && !/\bFAIL/.test(said)) return 'pass';
  const affirmed = said.replace(/\b(?:no|0|zero|without|not|fix|resolve|address)\b[\w /-]{0,60}/gi, '');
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
export function checksOf(runs: Run[], note: AddNote): string[] {
  const counts = groupBy(runs, (run) => run.command);
  const last = new Map(runs.map((run) => [run.command, run]));
  return unique(
    [...last.values()].flatMap(({ line, command, expected }) => {
      const verdict = verdictOn(command, expected, counts.get(command)!.length);
      if (verdict.kind === 'check') return [verdict.command];
      note(line, `\`${head(oneLine(command), 80)}\` is not taken as a check: ${verdict.because}.`);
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
