import { dirname } from 'node:path';
import { DEFAULT_GRAPH_FILE, loadGraph, sourceWarning } from '../../api/graph-file';
import { forecastPlan } from '../../api/plans';
import { openRepository } from '../../api/runs';
import { describeSandbox } from '../../api/sandbox';
import { badInput } from '../../errors';
import { analyse } from '../../graph/analysis';
import type { OverlapFlags } from '../../graph/model';
import { planMarkdown, planMermaid, planText } from '../../views/plan';
import type { JsonFlag } from '../flags';
import { print, printJson, warn } from '../output';

interface PlanFlags extends OverlapFlags, JsonFlag {
  format?: 'text' | 'markdown' | 'mermaid';
}

/** Where the graph's paths start: `plan` needs no repository. */
const rootOf = (file: string): Promise<string> =>
  openRepository(dirname(file))
    .catch(() => openRepository())
    .then(
      ({ root }) => root,
      () => dirname(file),
    );

export async function plan(file = DEFAULT_GRAPH_FILE, flags: PlanFlags): Promise<void> {
  if (flags.json && flags.format) throw badInput('--json and --format contradict each other. Give one of them.');
  const { graph, warnings } = await loadGraph(file);
  const analysis = analyse(graph, flags);
  const changed = graph.project.sourceHash && (await sourceWarning(graph, await rootOf(file)));
  if (changed) warnings.push(changed);
  const sandbox = await describeSandbox(
    graph,
    () => rootOf(file),
    (warning) => warnings.push(warning),
  );
  for (const warning of warnings) warn(`Warning: ${warning}`);
  const forecast = await forecastPlan(graph, analysis);
  if (flags.json) printJson({ ...analysis, forecast, warnings, sandbox });
  else if (flags.format === 'mermaid') print(planMermaid(graph, analysis));
  else if (flags.format === 'markdown') print(planMarkdown(graph, analysis, forecast));
  else print(planText(graph, analysis, process.stdout.columns || 80, forecast));
  if (sandbox && !flags.json) (flags.format === 'mermaid' ? warn : print)(`\n${sandbox.text}`);
}
