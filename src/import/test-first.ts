// A test that is written before its code fails until that code exists, so the two have to land as one.
import { testedName } from './paths';
import type { Group, ParsedPlan, PlanTask } from './plan';

const FAILS_AT_FIRST =
  /\bfailing (?:\w+ ){0,2}tests?\b|\b(?:must|should|will|to|they|it) fail(?= (?:before|first|until|initially|on unfixed)|\W*$)|\btests?[- ]first\b|\(red\)|\bred phase\b/im;
const TEST_HEADING = /^[^\p{L}]*(?:phase [\d.]+\W+)?(?:\w+ ){0,2}tests?\b(?! (?:infra|setup|fixture))/iu;
/** These exercise more than the file that they are named after. */
const BROAD = /contract|integration|e2e|end-to-end|acceptance/i;
const OTHER_WORK =
  /^(?:implement|fix|make|run|verify|configure|ensure|checkpoint|execute|investigate|review|increase)\b/i;

function isTest({ goal, files, headings }: PlanTask): boolean {
  const heading = headings.at(-1) ?? '';
  if (OTHER_WORK.test(goal)) return false;
  if (files.length > 0 && files.every(testedName)) return true;
  if (TEST_HEADING.test(heading) && !/implement(?!ation\))/i.test(heading.replace(/before.*/i, ''))) return true;
  return (
    /^(?:(?:write|add|create) )?(?:[\w-]+ ){0,3}tests?\b(?! (?:dir|fixture|script|runner|infra))/i.test(goal) &&
    !/\b(?:and|with) (?:\w+ )?tests?\b/i.test(goal)
  );
}

const nameKey = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');

/** The last of `code` that writes the file which this test is named after. */
function codeUnderTest(test: PlanTask, code: PlanTask[]): PlanTask | undefined {
  const names = BROAD.test(test.goal) ? [] : test.files.flatMap((file) => testedName(file) ?? []).map(nameKey);
  return code.findLast(({ files }) => files.some((file) => names.includes(nameKey(file.replace(/^.*\/|\..*$/g, '')))));
}

/** For each id, the last of `code` that depends on it. */
const lastDependents = (code: PlanTask[]): Map<string, PlanTask> =>
  new Map(code.flatMap((task) => task.needs.map(({ id }) => [id, task] as const)));

/** Sets `landsWith` on tests that come before their code. */
export function tieTests({ tasks, stages }: ParsedPlan): void {
  const isLive = (task: PlanTask): boolean => task.state !== 'cut';
  if (stages.length > 0) return tieInOrder(stages.flat().filter(isLive), stages);
  const live = tasks.filter(isLive);
  const dependents = lastDependents(live);
  for (const test of live.filter((task) => FAILS_AT_FIRST.test(task.title) && isTest({ ...task, goal: task.title }))) {
    test.landsWith = dependents.get(test.id);
  }
}

/** Neighbours in one phase that are all tests, or all code. */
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

/** Whether these tests are written for the code after them, rather than for the code before. */
function comeFirst(tests: Batch, before: Batch | undefined, after: Batch): boolean {
  if (tests.tasks.some(({ goal, details }) => FAILS_AT_FIRST.test(`${goal}\n${details}`))) return true;
  const opensPhase = !before || before.group !== tests.group;
  const sharesPhase = after.group === tests.group;
  const isHinted = tests.tasks.some(
    (test) =>
      codeUnderTest(test, after.tasks) ??
      test.headings.some((text) => FAILS_AT_FIRST.test(text) || /\bTDD\b/.test(text)),
  );
  return [opensPhase, sharesPhase, isHinted].filter(Boolean).length >= 2;
}

function tieInOrder(tasks: PlanTask[], stages: PlanTask[][]): void {
  const batches = batchesOf(tasks);
  for (const [index, tests] of batches.entries()) {
    const code = batches.slice(index).find((batch) => batch.kind === 'code');
    if (tests.kind === 'code' || !code || !comeFirst(tests, batches[index - 1], code)) continue;
    const dependents = lastDependents(code.tasks);
    const known = tests.tasks.map((test) => dependents.get(test.id) ?? codeUnderTest(test, code.tasks));
    const needed = known.every(Boolean) ? code.tasks.filter((task) => known.includes(task)) : code.tasks;
    const last = needed.at(-1)!;
    // Tasks parallel to `last` are not between it and the tests, so each needs its own `landsWith`.
    const beside = stages.find((stage) => stage.includes(last))!.filter((task) => needed.includes(task));
    for (const task of [...tests.tasks, ...beside]) if (task !== last) task.landsWith ??= last;
  }
}
