// Having the planner fill in a graph, and drop the order that was only assumed.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { badInput } from '../../errors';
import { git, records } from '../../git/git';
import { analyse } from '../../graph/analysis';
import { unique } from '../../graph/collections';
import type { Graph } from '../../graph/model';
import { matchesAny } from '../../graph/patterns';
import { readText, whyUnreadable } from '../../os/read-text';
import { newCommands, nodeChanges } from '../../policy/planner/changes';
import { assumptionsIn } from '../../policy/planner/drafting';
import { statedLast } from '../../policy/planner/lost-order';
import { applyRefinement, batchesOf, type Refining, type Rules, startRefining } from '../../policy/planner/refinement';
import type { PlanReport } from '../../policy/planner/report';
import type { Refined } from '../../policy/planner/results';
import type { PlanCopy } from '../../policy/prompts/parts';
import { refinePrompt, unusableInRefine } from '../../policy/prompts/refine';
import { openRepository } from '../../store/repository';
import { plural } from '../../text/excerpt';
import { DEFAULT_GRAPH_FILE, refusalOf, sourceWarning } from '../graph-file';
import { readPlanDocuments } from '../plan-documents';
import { askPlanner, costIn } from './ask';
import { realPathOf, reserveOutput, writeGraph } from './output';
import { type PlannerOptions, type Session, withSession } from './session';

export interface RefineOptions extends PlannerOptions {
  /** Drop no edge, even one that was only assumed. */
  keepOrder?: boolean;
}

async function readGraph(name: string, path: string, checks?: string[]): Promise<Refining> {
  const text = await readText(path).catch((error: unknown) => {
    throw badInput(`Cannot read ${name}: ${whyUnreadable(error)}`);
  });
  const started = startRefining(text, name, checks);
  if (started.kind === 'graph') return started.refining;
  throw await refusalOf(name, text, started.problems);
}

async function rulesOf({ repo, pool }: Session, { keepOrder = false, check = [] }: RefineOptions): Promise<Rules> {
  const files = records(await git(repo.root, ['ls-tree', '-r', '-z', '--name-only', pool.base]));
  const known = new Map(files.map((file) => [file, true]));
  const exists = (pattern: string): boolean => {
    if (!known.has(pattern))
      known.set(
        pattern,
        files.some((file) => matchesAny([pattern], file)),
      );
    return known.get(pattern)!;
  };
  return { keepOrder, hasGivenChecks: check.length > 0, exists };
}

/** The plan and its specs may be in no commit. */
async function copyPlan({ repo, pool, documents: dir }: Session, graph: Graph): Promise<PlanCopy | undefined> {
  const documents = await readPlanDocuments(graph, { root: repo.root, base: pool.base }, () => {});
  const folder = join(dir, 'plan');
  for (const { copy, text } of documents ?? []) {
    await mkdir(dirname(join(folder, copy)), { recursive: true });
    await writeFile(join(folder, copy), text);
  }
  return documents && { folder, documents };
}

async function refineAll(session: Session, start: Refining, rules: Rules): Promise<[Refining, PlanReport[]]> {
  const planCopy = await copyPlan(session, start.graph);
  const batches = batchesOf(start.graph);
  const reports: PlanReport[] = [];
  let current = start;
  for (const [index, batch] of batches.entries()) {
    const position = { number: index + 1, count: batches.length };
    // Each batch has its own copy: after a kill, a later batch's planner may still be reading.
    const graphFile = join(session.documents, `graph-${position.number}.yaml`);
    await writeFile(graphFile, current.text);
    const [before, assumptions] = [current, assumptionsIn(reports)];
    const { report, value } = await askPlanner(session, {
      title: `Refining ${plural(batch.length, 'node')}${batches.length > 1 ? ` (batch ${position.number} of ${position.count})` : ''}`,
      prompt: refinePrompt({ graph: before.graph, batch, position, rules, graphFile, planCopy, assumptions }),
      unusable: unusableInRefine(rules),
      judge: (proposed) => applyRefinement(before, proposed, batch, rules),
    });
    reports.push(report);
    current = value;
  }
  return [current, reports];
}

function reasonsIn(reports: PlanReport[]): Map<string, string> {
  const reasons = new Map<string, string>();
  for (const [id, { reason }] of reports.flatMap(({ nodes }) => Object.entries(nodes)))
    if (reason)
      reasons.set(
        id,
        unique([reasons.get(id) ?? '', reason])
          .join(' ')
          .trim(),
      );
  return reasons;
}

/** Has the planner refine a graph's file, and writes the result: in its place, unless there is an `output`. */
export async function refineGraph(file = DEFAULT_GRAPH_FILE, options: RefineOptions = {}): Promise<Refined> {
  const { cwd = process.cwd(), output: name = file } = options;
  const [source, path] = await Promise.all([realPathOf(cwd, file), realPathOf(cwd, name)]);
  const start = await readGraph(file, source, options.check);
  const { graph } = start;
  const repo = await openRepository(cwd);
  const output = await reserveOutput(name, path, path === source || options.force);
  const changed = await sourceWarning(graph, repo.root);
  const given = [relative(repo.root, source), relative(repo.root, path), graph.project.source ?? ''];
  const identity = [start.text, Boolean(options.keepOrder)];

  return withSession({ repo, output: path, identity, graph, given }, options, async (session) => {
    const [refined, reports] = await refineAll(session, start, {
      ...(await rulesOf(session, options)),
      last: statedLast(graph),
    });
    const written = await writeGraph(session, output, refined, cwd);
    return {
      ...written,
      changes: nodeChanges(graph, refined.graph, reasonsIn(reports)),
      speedup: { before: analyse(graph).possible_speedup, after: written.analysis.possible_speedup },
      commands: newCommands(graph, refined.graph),
      assumptions: assumptionsIn(reports),
      warnings: [...refined.warnings, ...(changed ? [changed] : [])],
      cost: costIn(session),
    };
  });
}
