// From another tool's plan to the text of a graph. It compiles, and decides nothing that the plan leaves open.
import { badInput } from '../errors';
import { MAX_NODES } from '../graph/load';
import { MAX_BYTES } from '../graph/yaml-events';
import { head, plural, someOf } from '../text/excerpt';
import { FORMATS, formatOf, isGraph } from './detect';
import { link } from './link';
import type { Format, Note, Notify, Part, Plan, Task } from './plan';
import { paragraphs, slug } from './prose';
import { byPhase, select, settleIds } from './select';
import { Source } from './source';
import { tieTests } from './test-first';
import { propose, type Proposals, type Survey } from './toolchains';
import { Unreadable } from './unreadable';
import { asProse, GraphFile, HOW_TO_ADD_CHECKS, nodeOf } from './write';

export interface ImportOptions extends Part {
  format?: string;
  only?: string[];
  group?: 'phase';
  /** Whole-tree checks, in place of the proposed ones. */
  check?: string[];
}

export interface PlanFile {
  /** As the user named it, for messages. */
  name: string;
  /** From the repository's root, for the graph. */
  path: string;
  text: string;
  hash: string;
}

/** Where the graph will live. */
export interface Surroundings {
  name: string;
  survey: Survey;
}

export interface Imported {
  format: Pick<Format, 'name' | 'label'>;
  graph: string;
  counts: { nodes: number; done: number; cut: number; edges: number };
  notes: Note[];
  /** What to know or do before running it. */
  advice: string[];
}

/** An implementer and two reviewers. */
const CALLS_PER_NODE = 3;
const MANY_NODES = 20;

export function importPlan(file: PlanFile, options: ImportOptions, surroundings: Surroundings): Imported {
  try {
    return compile(file, options, surroundings);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    throw badInput(`${file.name}${error.line ? `:${error.line}` : ''}: ${error.message}`);
  }
}

function compile(file: PlanFile, options: ImportOptions, surroundings: Surroundings): Imported {
  const notes = new Map<string, Note>();
  const note: Notify = (line, text) => void notes.set(`${line} ${text}`, { line, text });
  const source = new Source(file.text);
  const format = chooseFormat(source, options);
  const whole = format.read(source, note, options);
  if (whole.tasks.length === 0) {
    const hints = [...notes.values()].slice(0, 5).map(({ line, text }) => `\n${file.name}:${line}: ${text}`);
    throw new Unreadable(
      undefined,
      `No tasks were found. It was read as ${format.label}, which has ${format.expects}.` + hints.join(''),
    );
  }
  settleIds(whole.tasks, note);
  if (whole.stages.length > 0) refuseTooMany(whole.tasks);
  tieTests(whole);
  const part = select(whole, options.only, note);
  if (part.tasks.length === 0) throw new Unreadable(undefined, 'No task is in the part that you picked.');
  const plan = options.group ? byPhase(part, note) : part;
  refuseTooMany(plan.tasks);

  const edges = link(plan, note);
  const proposals = propose(
    surroundings.survey,
    part.tasks.filter(isOpen).flatMap((task) => task.files),
  );
  const given = options.check ?? [];
  const unchecked =
    given.length + proposals.checks.length > 0
      ? []
      : plan.tasks.filter((task) => isOpen(task) && task.checks.length === 0);

  const graph = new GraphFile([
    `Imported from ${file.path} (${format.label}). Review it, then use \`execgraph plan\` and \`execgraph run\`.`,
  ]);
  graph.section(
    'project',
    {
      id: slug(plan.title ?? '', 4) || slug(surroundings.name) || 'plan',
      outcome: plan.outcome,
      source: file.path,
      source_hash: file.hash,
      context: asProse(paragraphs(plan.context, progressOf(plan))),
    },
    { context: "The plan's shared context. Every agent gets it." },
  );
  graph.section(
    'execution_policy',
    { scope: 'report' },
    { scope: "A plan's file lists are hints: a write outside them lands, and is listed in the report." },
  );
  graph.proposals(proposals, given);
  graph.nodes(
    plan.tasks.map((task, place) => ({
      id: task.id,
      values: nodeOf(task, edges.get(task)!, file.path),
      comment: task.group === plan.tasks[place - 1]?.group || plan.stages.length === 0 ? undefined : task.group?.title,
    })),
    unchecked.length > 0 ? HOW_TO_ADD_CHECKS : undefined,
  );
  const text = graph.toString();
  if (new TextEncoder().encode(text).length > MAX_BYTES)
    throw new Unreadable(
      undefined,
      'Its graph would be larger than the limit of 10 MB. Import a part of it with --only.',
    );

  const count = (state: Task['state']): number => plan.tasks.filter((task) => task.state === state).length;
  return {
    format: { name: format.name, label: format.label },
    graph: text,
    counts: {
      nodes: plan.tasks.length,
      done: count('done'),
      cut: count('cut'),
      edges: [...edges.values()].flat().length,
    },
    notes: [...notes.values()].sort((a, b) => a.line - b.line),
    advice: [...adviceOnSize(part, options), ...adviceOnChecks(unchecked, proposals, given)],
  };
}

const isOpen = (task: Task): boolean => task.state === 'planned';

function chooseFormat(source: Source, options: ImportOptions): Format {
  const nul = source.text.indexOf('\0');
  if (nul >= 0)
    throw new Unreadable(
      source.text.slice(0, nul).split('\n').length,
      'This has a NUL character, so it is not UTF-8 text. Save it as UTF-8.',
    );
  const format = options.format ? FORMATS.find(({ name }) => name === options.format) : formatOf(source);
  if (!format && isGraph(source))
    throw new Unreadable(
      undefined,
      'This is an execution graph already. Give it to `execgraph plan` or `execgraph run`.',
    );
  if (!format) {
    const expected = FORMATS.map(({ name, expects }) => `  ${name.padEnd(12)} ${expects}`);
    const problem = source.text.trim() ? 'This is not a plan in a known format' : 'The file is empty';
    throw new Unreadable(
      undefined,
      [`${problem}. Expected one of these, which --format can also name:`, ...expected].join('\n'),
    );
  }
  for (const other of FORMATS.filter((one) => one !== format)) {
    const misplaced = other.options?.find((option) => options[option] !== undefined);
    if (misplaced)
      throw new Unreadable(
        undefined,
        `--${misplaced} is for ${other.label}, and this was read as ${format.label}. --only picks tasks by id.`,
      );
  }
  return format;
}

function refuseTooMany(tasks: Task[]): void {
  if (tasks.length > MAX_NODES)
    throw new Unreadable(undefined, `It has ${tasks.length} tasks, and the limit is 2,000. Split it, or pick a part.`);
}

/** Progress inside a node goes to the shared context, since `replan` would refuse a change to the node itself. */
function progressOf({ tasks }: Plan): string {
  const done = tasks.filter(isOpen).flatMap((task) => task.doneParts);
  return done.length > 0 ? `These parts are done already: ${done.join(', ')}.` : '';
}

function adviceOnSize({ tasks }: Plan, { group }: ImportOptions): string[] {
  const open = tasks.filter(isOpen);
  const phases = new Set(open.map((task) => task.group ?? task)).size;
  if (open.length === 0) return ['Every task is done or cut, so there is nothing to run.'];
  if (group)
    return tasks.some((task) => task.group) ? [] : ['This plan has no phases or parents, so --group changes nothing.'];
  if (open.length < MANY_NODES || phases === open.length) return [];
  return [
    `${open.length} tasks cost about ${open.length * CALLS_PER_NODE} agent calls. --group phase makes ${plural(phases, 'node')} of them, for about ${phases * CALLS_PER_NODE}.`,
  ];
}

function adviceOnChecks(unchecked: Task[], { checks, awaited }: Proposals, given: string[]): string[] {
  if (unchecked.length > 0) {
    const ids = someOf(
      unchecked.map((task) => task.id),
      5,
    );
    return [
      `No check is known for ${ids}, so the graph cannot run yet. Import again with --check and the command that tests this project, as in --check 'npm test', or add it under verification.required_checks.`,
    ];
  }
  if (given.length === 0)
    return checks.length > 0
      ? [
          `Proposed as whole-tree checks (--check replaces them): ${checks.map((check) => `\`${head(check, 200)}\``).join(', ')}`,
        ]
      : [];
  return awaited.length > 0
    ? [`There is no ${awaited[0]} yet. If your checks fail without it, start with \`execgraph run --allow-red-base\`.`]
    : [];
}
