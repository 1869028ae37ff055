// `draft` and `refine`.
import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import { DEFAULT_GRAPH_FILE } from '../../api/graph-file';
import { draftGraph } from '../../api/planner/draft';
import { refineGraph, type RefineOptions } from '../../api/planner/refine';
import type { PlannerOptions } from '../../api/planner/session';
import { badInput } from '../../errors';
import { parseGraph } from '../../graph/load';
import type { Graph } from '../../graph/model';
import type { Question } from '../../policy/planner/drafting';
import type { Planned } from '../../policy/planner/results';
import { shellWord } from '../../text/escape';
import { draftedText, refinedText } from '../../views/planned';
import { inline } from '../../views/screen';
import type { JsonFlag } from '../flags';
import { print, printJson, warn } from '../output';

const INTERRUPTED = 130;

function leave(): never {
  warn('\nA call that is under way goes on. Repeat the command to pick it up, or stop it with `execgraph clean`.');
  process.exit(INTERRUPTED);
}

async function askOnTerminal({ question, assumption }: Question): Promise<string | undefined> {
  warn(`\n? ${inline(question)}${assumption ? `\n  Enter alone keeps the assumption: ${inline(assumption)}` : ''}`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr }).on('SIGINT', leave);
  // Ctrl-D keeps the assumption. It closes the terminal, which leaves the question pending in older versions of Node.
  const closed = once(terminal, 'close').then(() => undefined);
  const answer = await Promise.race([terminal.question('Your answer: '), closed]).catch(() => undefined);
  terminal.close();
  return answer;
}

function show<Result extends Planned>(
  result: Result,
  view: (result: Result, graph: Graph, width: number) => string,
  { json }: JsonFlag,
): void {
  const { file, analysis } = result;
  for (const warning of result.warnings) warn(`Warning: ${warning}`);
  const parsed = parseGraph(result.graph, file);
  if (json) printJson(result);
  else if (parsed.kind === 'graph') print(view(result, parsed.graph, process.stdout.columns || 80));
  const named = file === DEFAULT_GRAPH_FILE ? '' : ` ${shellWord(file.replace(/^-/, './-'))}`;
  const parallel = analysis.possible_speedup > analysis.expected_speedup ? ' --parallel' : '';
  warn(`Wrote ${file}. Review it, then: execgraph run${named}${parallel}`);
}

export async function draft(
  document: string | undefined,
  { goal, ...flags }: PlannerOptions & JsonFlag & { goal?: string },
  { args }: { args: string[] },
): Promise<void> {
  if (document !== undefined && goal !== undefined)
    throw badInput('Give a document or --goal, not both. A goal of several words needs quotes.');
  if (args.length > 1)
    throw badInput(
      `\`draft\` takes one document. For a goal, use: execgraph draft --goal ${shellWord(args.join(' '))}`,
    );
  const from = document !== undefined ? { document } : goal !== undefined ? { goal } : undefined;
  if (!from) throw badInput('Say what to draft from: --goal "<text>", or the path of a plan.');
  process.once('SIGINT', leave);
  const ask = process.stdin.isTTY && process.stderr.isTTY && !flags.json ? askOnTerminal : undefined;
  show(await draftGraph(from, { ...flags, ask, tell: warn }), draftedText, flags);
}

export async function refine(file: string | undefined, flags: RefineOptions & JsonFlag): Promise<void> {
  process.once('SIGINT', leave);
  show(await refineGraph(file, { ...flags, tell: warn }), refinedText, flags);
}
