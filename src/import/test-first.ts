// A test that is written before its code fails until that code exists, so the two have to land as one.
import { groupBy } from '../graph/collections';
import { paragraphs } from '../text/excerpt';
import type { AddNote } from './notes';
import { testedName } from './paths';
import { type Group, idList, isOpen, isWork, type ParsedPlan, type PlanTask } from './plan';

const FAILS_AT_FIRST =
  /\bfailing (?:\w+ ){0,2}(?:test|case|spec|assertion)s?\b|\b(?:must|should|will|to|they|it|tests?|cases) fails?(?= (?:before|first|until|initially|on unfixed|for the)|\W*$)|\btests?[- ]first\b|[(（]red[)）]|\bred (?:phase|tests?)\b/im;
const MARKED_RED = /[(（](?:TDD:? )?(?:Red|RED)[)）]\W*$/;
const TEST_HEADING =
  /^[^\p{L}]*(?:phase [\d.]+\W+)?(?:\w+ ){0,2}(?:tests?\b(?! (?:infra|setup|fixture))|テスト|(?:编写)?测试)/iu;
/** These exercise more than the file that they are named after. */
const BROAD = /contract|integration|e2e|end-to-end|acceptance/i;
const ONLY_RUNS =
  /^(?:re-?run|run|verify|confirm|checkpoint|execute|manual(?:ly)?)\b|^`[^` ]+ (?:[^`]* )?test\b|^テストを実行|^运行/i;
const OTHER_WORK = /^(?:implement|fix|make|configure|ensure|investigate|review|increase)\b/i;
/** What other tests build on, and which passes by itself. */
const SUPPORT = /^(?:[\w-]+ ){1,3}(?:fixtures?|helpers?|mocks?|harness|utilities)\b(?! tests?)/i;
const NOT_CODE =
  /^(?:document|release|publish|deploy|(?:update|write|add) (?:the )?(?:docs|documentation|readme|changelog))\b/i;
/** What is under such a heading looks at code that exists. */
const AFTERWARDS =
  /^[^\p{L}]*(?:phase [\d.]+\W+)?(?:(?:testing|verification|validation|documentation|docs|QA|review findings)(?:,? (?:and |& )?|$))+$/iu;
/** Up to this many tasks land as one in their listed order. More make too large a commit, so their tests are moved. */
const MAX_IN_PLACE = 5;

/** "Run them, and see them fail" belongs with the tests. */
const watchesFailure = ({ goal }: PlanTask): boolean =>
  ONLY_RUNS.test(goal) && (FAILS_AT_FIRST.test(goal) || /失[敗败]/.test(goal));

function isTest(task: PlanTask): boolean {
  const { goal, files, headings } = task;
  const heading = headings.at(-1) ?? '';
  if (ONLY_RUNS.test(goal)) return watchesFailure(task);
  if (OTHER_WORK.test(goal)) return false;
  if (MARKED_RED.test(goal) && /test|spec|测试|用例|テスト/i.test(goal)) return true;
  if (/[(（](?:TDD:? )?red[)）]|\bred phase\b/i.test(heading) && !/green/i.test(heading)) return true;
  if (files.length > 0 && files.every(testedName)) return true;
  if (TEST_HEADING.test(heading) && !/implement(?!ation\))/i.test(heading.replace(/before.*/i, ''))) return true;
  return (
    /^(?:(?:write|add|create) )?(?:[\w-]+ ){0,3}(?:tests?\b(?! (?:dir|fixture|script|runner|infra))|failing (?:case|spec|assertion))/i.test(
      goal,
    ) && !/\b(?:and|with) (?:\w+ )?tests?\b/i.test(goal)
  );
}

const isCode = ({ goal, headings }: PlanTask): boolean =>
  !ONLY_RUNS.test(goal) && !NOT_CODE.test(goal) && !AFTERWARDS.test(headings.at(-1) ?? '');

const nameKey = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');
const fileKeys = ({ files }: PlanTask): string[] => files.map((file) => nameKey(file.replace(/^.*\/|\..*$/g, '')));
/** Names such as `CartTotal` and `cart_total`, outside paths. */
const identifiers = ({ goal }: PlanTask): string[] =>
  (goal.replace(/\S*\/\S*/g, '').match(/\b(?:[A-Za-z]+[a-z][A-Z]\w+|[A-Z]{2,}[a-z]{2}\w*|[a-z]+_\w+)\b/g) ?? []).map(
    nameKey,
  );

/** Finds the last of `code` that a test is known to need: it writes the test's namesake, or else names what the test does. */
function matcherOf(code: PlanTask[]): Record<'byFile' | 'byName' | 'byNeed', (test: PlanTask) => PlanTask | undefined> {
  const finder = (keysOf: (task: PlanTask) => string[], wanted: (test: PlanTask) => string[]) => {
    const places = new Map(code.flatMap((task, place) => keysOf(task).map((key) => [key, place] as const)));
    return (test: PlanTask): PlanTask | undefined =>
      code[wanted(test).reduce((last, key) => Math.max(last, places.get(key) ?? -1), -1)];
  };
  const unlessBroad = (test: PlanTask, keys: string[]): string[] => (BROAD.test(test.goal) ? [] : keys);
  const tested = (test: PlanTask): string[] => test.files.flatMap((file) => testedName(file) ?? []).map(nameKey);
  return {
    byFile: finder(fileKeys, (test) => unlessBroad(test, tested(test))),
    byName: finder(identifiers, (test) => unlessBroad(test, [...tested(test), ...identifiers(test)])),
    byNeed: finder(
      ({ needs }) => needs.map(({ id }) => id),
      ({ id }) => [id],
    ),
  };
}

/** Sets `landsWith` on tests that come before their code. */
export function tieTests({ tasks, stages }: ParsedPlan, note: AddNote): void {
  const isLive = (task: PlanTask): boolean => task.state !== 'cut' && isWork(task);
  if (stages.length > 0) tieInOrder(stages, stages.flat().filter(isLive), note);
  else tieByNeeds(tasks.filter(isLive));
  for (const { id, line } of tasks.filter((task) => isOpen(task) && !task.landsWith && MARKED_RED.test(task.goal)))
    note(line, `${id} is marked Red, but no code for it was found. If it fails by itself, give it a lands_with.`);
}

function tieByNeeds(live: PlanTask[]): void {
  const isRed = (task: PlanTask): boolean => FAILS_AT_FIRST.test(task.title) && isTest({ ...task, goal: task.title });
  const code = live.filter((task) => !isRed(task) && isCode({ ...task, goal: task.title }));
  const uses = code.flatMap((task) => task.needs.map(({ id }) => ({ id, task })));
  const dependents = groupBy(uses, ({ id }) => id);
  for (const test of live.filter(isRed)) {
    const all = dependents.get(test.id)?.map(({ task }) => task) ?? [];
    // One that also depends on another of them builds on that, and is not what the test waits for.
    const ids = new Set(all.map(({ id }) => id));
    const nearest = all.filter(({ needs }) => !needs.some(({ id }) => ids.has(id)));
    test.landsWith = matcherOf(all).byFile(test) ?? nearest.at(-1);
  }
}

/** Neighbours in one phase that are all tests, or all other work. */
interface Batch {
  kind: 'tests' | 'code';
  group?: Group;
  tasks: PlanTask[];
}

function batchesOf(tasks: PlanTask[]): Batch[] {
  const batches: Batch[] = [];
  for (const task of tasks) {
    // A task with its own checks is expected to pass them, so it is not a failing test.
    const kind = task.checks.length === 0 && isTest(task) ? 'tests' : 'code';
    const last = batches.at(-1);
    if (last?.kind === kind && last.group === task.group) last.tasks.push(task);
    else batches.push({ kind, group: task.group, tasks: [task] });
  }
  return batches;
}

/** What shows that these tests are written for the code after them, rather than for the code before. */
function signOfComingFirst(tests: Batch, before: Batch | undefined, after: Batch): 'words' | 'place' | undefined {
  if (tests.tasks.some(({ goal, details }) => FAILS_AT_FIRST.test(`${goal}\n${details}`))) return 'words';
  const opensPhase = !before || before.group !== tests.group;
  const sharesPhase = after.group === tests.group;
  const { byFile } = matcherOf(after.tasks);
  const isHinted = tests.tasks.some(
    (test) => byFile(test) ?? test.headings.some((text) => FAILS_AT_FIRST.test(text) || /\bTDD\b/.test(text)),
  );
  if (isHinted) return opensPhase || sharesPhase ? 'words' : undefined;
  return opensPhase && sharesPhase ? 'place' : undefined;
}

function tieInOrder(stages: PlanTask[][], tasks: PlanTask[], note: AddNote): void {
  const stageOf = new Map(stages.flatMap((stage) => stage.map((task) => [task, stage] as const)));
  const batches = batchesOf(tasks);
  for (const [index, tests] of batches.entries()) {
    if (tests.kind === 'code') continue;
    const after = batches.slice(index).find((batch) => batch.kind === 'code' && batch.tasks.some(isCode));
    const sign = after && signOfComingFirst(tests, batches[index - 1], after);
    if (!sign) continue;
    tieBatch(tests.tasks, after.tasks, stageOf, note);
    // Tests that have a heading of their own above the code were put there on purpose.
    const guessed = tests.tasks.filter(
      (test) => isOpen(test) && test.landsWith && !TEST_HEADING.test(test.headings.at(-1) ?? ''),
    );
    if (sign === 'place' && guessed[0])
      note(
        guessed[0].line,
        `Only by its place is ${idList(guessed, 5)} taken as written before its code. If it tests earlier work, remove its lands_with.`,
      );
  }
}

function tieBatch(all: PlanTask[], after: PlanTask[], stageOf: Map<PlanTask, PlanTask[]>, note: AddNote): void {
  const code = after.filter(isCode);
  const { byNeed, byFile, byName } = matcherOf(code);
  const tests = all.filter((test) => !test.landsWith && !SUPPORT.test(test.goal));
  const written = tests.filter((test) => !watchesFailure(test));
  const known = new Map(written.map((test) => [test, byNeed(test) ?? byFile(test) ?? byName(test)]));
  const unknown = written.filter((test) => !known.get(test));
  const last = code.at(-1)!;
  const partners = new Set(written.map((test) => known.get(test) ?? last));

  if (unknown.length > 0 && tests.length + after.indexOf(last) < MAX_IN_PLACE) {
    // Tasks parallel to `last` are not between it and the tests, so each needs its own `landsWith`.
    const beside = code.filter((task) => task !== last && stageOf.get(task) === stageOf.get(last));
    for (const task of [...tests, ...beside]) task.landsWith ??= last;
    return;
  }
  // All that lies between two tied tasks lands with them, so each test goes directly before its code.
  const first = code.find((task) => partners.has(task));
  for (const test of tests) {
    test.landsWith = watchesFailure(test) ? first : (known.get(test) ?? last);
    test.moved = known.has(test) && !known.get(test) ? 'after' : 'beside';
  }
  if (code.length === 1) return;
  for (const test of unknown)
    test.details = paragraphs(
      test.details,
      'Some of the code that this tests may be written already, so it may pass at once.',
    );
  const open = unknown.filter(isOpen);
  if (open.length > 0)
    note(
      open[0]!.line,
      `It is not known which code makes ${idList(open, 5)} pass, so that waits for the last of it, and lands with ${last.id}.`,
    );
}
