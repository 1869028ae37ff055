// A test that is written before its code fails until that code exists, so the two have to land as one.
import { testedName } from './paths';
import type { Plan, Task } from './plan';

const FAILS_AT_FIRST =
  /\bfailing (?:\w+ ){0,2}tests?\b|\b(?:must|should|will|to|they|it) fail(?= (?:before|first|until|initially|on unfixed)|\W*$)|\btests?[- ]first\b|\(red\)|\bred phase\b/im;
const ABOUT_TESTS = /\btests?\b|测试|テスト/i;
const TEST_HEADING = /^[^\p{L}]*(?:phase [\d.]+\W+)?(?:\w+ ){0,2}tests?\b(?! (?:infra|setup|fixture))/iu;
/** These exercise more than the file that they are named after. */
const BROAD = /contract|integration|e2e|end-to-end|acceptance/i;

function isTest({ goal, files, headings }: Task): boolean {
  const heading = headings.at(-1) ?? '';
  if (/^(?:implement|fix|make|run|verify|configure)\b/i.test(goal)) return false;
  if (files.length > 0 && files.every(testedName)) return true;
  if (TEST_HEADING.test(heading) && !/implement(?!ation\))/i.test(heading.replace(/before.*/i, ''))) return true;
  return (
    /^(?:(?:write|add|create) )?(?:[\w-]+ ){0,3}tests?\b(?! (?:dir|fixture|script|runner|infra))/i.test(goal) &&
    !/\b(?:and|with) (?:\w+ )?tests?\b/i.test(goal)
  );
}

const saysItFails = ({ goal, details, headings }: Task): boolean =>
  FAILS_AT_FIRST.test(`${goal}\n${details}`) ||
  headings.some((text) => FAILS_AT_FIRST.test(text) || /\bTDD\b/.test(text));

/** The last of `code` that is known to make this test pass. */
function codeFor(test: Task, code: Task[]): Task | undefined {
  const stated = code.findLast((task) => task.needs.some((need) => need.id === test.id));
  if (stated || BROAD.test(test.goal)) return stated;
  const squeezed = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');
  const names = test.files.flatMap((file) => testedName(file) ?? []).map(squeezed);
  return code.findLast((task) => task.files.some((file) => names.includes(squeezed(file.replace(/^.*\/|\..*$/g, '')))));
}

/** Sets `landsWith` on tests that come before their code. */
export function tieTests({ tasks, stages }: Plan): void {
  const live = tasks.filter((task) => task.state !== 'cut');
  if (stages.length > 0)
    return tieInOrder(
      stages.flat().filter((task) => task.state !== 'cut'),
      stages,
    );
  for (const test of live.filter(
    (task) => ABOUT_TESTS.test(task.title) && FAILS_AT_FIRST.test(task.title) && isTest({ ...task, goal: task.title }),
  )) {
    test.landsWith = live.find((task) => task.needs.some((need) => need.id === test.id));
  }
}

function tieInOrder(tasks: Task[], stages: Task[][]): void {
  const runs: { isTest: boolean; tasks: Task[] }[] = [];
  for (const task of tasks) {
    // One that has checks of its own is expected to pass them.
    const kind = task.checks.length === 0 && isTest(task);
    const last = runs.at(-1);
    if (last?.isTest === kind && last.tasks[0]!.group === task.group) last.tasks.push(task);
    else runs.push({ isTest: kind, tasks: [task] });
  }
  for (const [index, run] of runs.entries()) {
    const next = runs.slice(index + 1).find((other) => !other.isTest);
    if (!run.isTest || !next) continue;
    const { group } = run.tasks[0]!;
    const known = run.tasks.map((test) => codeFor(test, next.tasks));
    const previous = runs[index - 1];
    const followsCode = previous !== undefined && previous.tasks[0]!.group === group;
    const isNamesake = run.tasks.some((test) => codeFor({ ...test, id: '' }, next.tasks));
    const sharesPhase = next.tasks[0]!.group === group;
    const isFirst = sharesPhase
      ? !followsCode || isNamesake || run.tasks.some(saysItFails)
      : !followsCode && (isNamesake || run.tasks.some(saysItFails));
    if (!isFirst) continue;
    const needed = known.every(Boolean) ? next.tasks.filter((task) => known.includes(task)) : next.tasks;
    const last = needed.at(-1)!;
    // What runs beside the last is not between it and the tests, so it takes a tie of its own.
    const beside = stages
      .find((stage) => stage.includes(last))!
      .filter((task) => task !== last && needed.includes(task));
    for (const task of [...run.tasks, ...beside]) task.landsWith ??= last;
  }
}
