// Compiles another tool's plan into the text of a graph.
import { badInput } from '../errors';
import type { Analysis } from '../graph/analysis';
import { MAX_BYTES } from '../graph/yaml-events';
import { plural } from '../text/excerpt';
import { adviceOnChecks, adviceOnGrouping, adviceOnOrder, adviceOnSize, analysisOf } from './advice';
import { formatOf, FORMATS, isGraph } from './detect';
import { placeChecks } from './check-folders';
import { PlanError, withinLimit } from './errors';
import { importedGraph } from './imported-graph';
import { noteForeignLabels, noteForeignPlan } from './labels';
import { type Edges, link } from './link';
import type { AddNote, Note } from './notes';
import { completeNames, placeQualifiedNames, relativise } from './paths';
import { markPeoplesTasks, onlyWork } from './people';
import type { Format, ParsedPlan, PlanTask, Selection } from './plan';
import { PlanText } from './plan-text';
import { lineAt, slug } from './prose';
import { byPhase, makeIdsUnique, select } from './select';
import { verifyAtEnd } from './structure';
import { tieTests } from './test-first';
import { proposeCommands, type RepoFiles } from './toolchains';
import { noteUnclearFiles } from './written-files';

export interface ImportOptions extends Selection {
  format?: string;
  /** Whole-tree checks, in place of the proposed ones. */
  check?: string[];
}

interface PlanFile {
  /** As the user named it, for messages. */
  name: string;
  /** From the repository's root, for the graph. */
  path: string;
  text: string;
  hash: string;
}

/** Where the graph will live. */
export interface TargetRepo {
  name: string;
  root: string;
  repoFiles: RepoFiles;
}

interface Imported {
  format: Pick<Format, 'name' | 'label'>;
  graph: string;
  counts: { nodes: number; done: number; cut: number; edges: number };
  notes: Note[];
  advice: string[];
}

const DRAFT = '`execgraph draft <file>` has an agent read a plan in any layout or language.';

export function importPlan(file: PlanFile, options: ImportOptions, project: TargetRepo): Imported {
  try {
    return compile(file, options, project);
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    throw badInput(`${file.name}${error.line ? `:${error.line}` : ''}: ${error.message}`);
  }
}

interface Reading {
  format: Format;
  /** The tasks that were picked, before any grouping. */
  part: ParsedPlan;
  plan: ParsedPlan;
  edges: Edges;
  notes: Note[];
}

function read(file: PlanFile, options: ImportOptions, project: TargetRepo): Reading {
  const notes = new Map<string, Note>();
  const note: AddNote = (line, text) => void notes.set(`${line} ${text}`, { line, text });
  const source = new PlanText(relativise(file.text, project.root, note), file.path);
  const format = chooseFormat(source, options);
  const whole = format.read(source, note, options);
  if (whole.tasks.every((task) => !task.goal)) {
    const hints = [...notes.values()].slice(0, 5).map(({ line, text }) => `\n${file.name}:${line}: ${text}`);
    throw new PlanError(
      `No tasks were found. It was read as ${format.label}, which has ${format.expects}. ${DRAFT}` + hints.join(''),
    );
  }
  if (!options.format) refuseIfHalfRead(whole, format);
  makeIdsUnique(whole.tasks, note);
  markPeoplesTasks(whole.tasks, note);
  noteForeignLabels(whole.tasks, note);
  noteForeignPlan(whole.tasks, note);
  placeQualifiedNames(whole, project.repoFiles.files, note);
  completeNames(whole, project.repoFiles.files);
  noteUnclearFiles(whole.tasks, note);
  verifyAtEnd(whole, note);
  placeChecks(whole.tasks, project.repoFiles.files, note);
  tieTests(whole, note);
  const part = select(whole, options.only, note);
  if (part.tasks.length === 0) throw new PlanError('No task is in the part that you picked.');
  const grouped = options.group ? byPhase(part, note) : part;
  withinLimit(grouped.tasks);
  const { plan, edges } = onlyWork(grouped, link(grouped, note), note);
  if (plan.tasks.length === 0)
    throw new PlanError('No task here is for an agent: each is for a person, or a milestone.');
  return { format, part, plan, edges, notes: [...notes.values()].sort((a, b) => a.line - b.line) };
}

function compile(file: PlanFile, options: ImportOptions, project: TargetRepo): Imported {
  const { format, part, plan, edges, notes } = read(file, options, project);
  // A done task counts too: the manifest that it made may be on a run's branch, and not in the checkout.
  const planned = part.tasks.flatMap((task) => (task.state === 'cut' ? [] : task.files));
  const proposals = proposeCommands(project.repoFiles, planned);
  const checks = options.check ?? [];
  const title = slug(plan.title ?? '') ? plan.title : project.name;
  const graph = importedGraph({ ...plan, title }, { file, format, edges, proposals, checks });
  if (new TextEncoder().encode(graph).length > MAX_BYTES) {
    throw new PlanError('Its graph would be larger than the limit of 10 MB. Import a part with --only.');
  }

  const analysis = analysisOf(plan, edges);
  const grouped = (): Analysis | undefined => {
    if (options.group) return undefined;
    const phases = read(file, { ...options, group: 'phase' }, project);
    return analysisOf(phases.plan, phases.edges);
  };
  const count = (state: PlanTask['state']): number => plan.tasks.filter((task) => task.state === state).length;
  return {
    format: { name: format.name, label: format.label },
    graph,
    counts: {
      nodes: plan.tasks.length,
      done: count('done'),
      cut: count('cut'),
      edges: [...edges.values()].flat().length,
    },
    notes,
    advice: [
      ...(options.group ? adviceOnGrouping(part) : []),
      ...adviceOnSize(plan, analysis, grouped),
      ...adviceOnOrder(analysis),
      ...adviceOnChecks(plan, proposals, checks),
    ],
  };
}

function refuseIfHalfRead({ tasks, unread = [] }: ParsedPlan, { name, label }: Format): void {
  if (unread.length <= tasks.length) return;
  throw new PlanError(
    `This is only half recognised. Read as ${label}, it has ${plural(tasks.length, 'task')}, but ${unread.length} other ` +
      `lines, from this one on, look like work too. ${DRAFT} To import just those tasks, add --format ${name}.`,
    unread[0],
  );
}

function chooseFormat(source: PlanText, options: ImportOptions): Format {
  const nul = source.text.indexOf('\0');
  if (nul >= 0)
    throw new PlanError(
      'This has a NUL character, so it is not UTF-8 text. Save it as UTF-8.',
      lineAt(source.text, nul),
    );
  const format = options.format ? FORMATS.find(({ name }) => name === options.format) : formatOf(source);
  if (!format && isGraph(source))
    throw new PlanError('This is an execution graph already. Give it to `execgraph plan` or `execgraph run`.');
  if (!format) {
    const expected = FORMATS.map(({ name, expects }) => `\n  ${name.padEnd(12)} ${expects}`).join('');
    throw new PlanError(
      `${whyUnknown(source)}. ${DRAFT}\nExpected one of these, which --format can also name:${expected}`,
    );
  }
  for (const other of FORMATS.filter((one) => one !== format)) {
    const misplaced = other.options?.find((option) => options[option] !== undefined);
    if (misplaced)
      throw new PlanError(
        `--${misplaced} is for ${other.label}, and this was read as ${format.label}. --only picks tasks by id.`,
      );
  }
  return format;
}

function whyUnknown({ text }: PlanText): string {
  if (!text.trim()) return 'The file is empty';
  if (text.trimStart().startsWith('```')) return 'The file starts with a code fence, whose content is not read';
  return /^\s*(\/[/*]|#)/.test(text) && /^\{/m.test(text) && text.trimEnd().endsWith('}')
    ? 'This may be JSON, but has text before its first brace'
    : 'This is not a plan in a known format';
}
