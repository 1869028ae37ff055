import { type Command, InvalidArgumentError, Option } from 'commander';
import { AGENT_NAMES } from '../../graph/model';
import { define, lazy } from './define';
import { withOverlapFlags } from './overlap';

/** The names in src/import/detect.ts, repeated so that `--help` need not load the importers. */
const FORMAT_NAMES = [
  'spec-kit',
  'taskmaster',
  'superpowers',
  'kiro',
  'beads',
  'dumplink',
  'plan-mode',
  'cursor',
  'openspec',
  'ralph',
  'gsd',
  'bmad',
  'list',
];

function repeated(value: string, earlier: string[] = []): string[] {
  if (!value.trim()) throw new InvalidArgumentError('It must not be empty.');
  return [...earlier, value.trim()];
}

const commaSeparated = (value: string, earlier: string[] = []): string[] =>
  value.split(',').reduce((all, one) => repeated(one, all), earlier);

const withNewGraphFlags = (command: Command, defaultOutput: string): Command =>
  command
    .option('-o, --output <file>', `where to write the graph (default: ${defaultOutput})`)
    .option('--force', 'replace that file if it exists')
    .option('--check <command>', 'a whole-tree check, in place of the proposed ones (repeatable)', repeated);

const withPlannerFlags = (command: Command, defaultOutput: string): Command =>
  withNewGraphFlags(command, defaultOutput)
    .addOption(new Option('--agent <name>', "the planner's agent").choices(AGENT_NAMES))
    .option('--sandbox', 'confine the planner (Linux, with bubblewrap)');

export function planningCommands(program: Command): void {
  withNewGraphFlags(
    define(program, 'init', 'Write a starter graph for this repository', 'init', "init --check 'make test'"),
    'execution-graph.yaml',
  ).action(lazy(() => import('../commands/init'), 'init'));

  withNewGraphFlags(
    define(
      program,
      'import <file>',
      "Compile another tool's plan into a graph",
      'import specs/001-shop/tasks.md --group phase -o execution-graph.yaml',
      "import .beads/issues.jsonl --epic shop-12 --check 'npm test'",
    ),
    'stdout',
  )
    .addOption(new Option('--format <format>', "the plan's format (default: by its content)").choices(FORMAT_NAMES))
    .addOption(new Option('--group <by>', 'make one node of each phase or parent').choices(['phase']))
    .option('--only <ids>', 'just these tasks or phases, separated by commas', commaSeparated)
    .option('--tag <tag>', 'Task Master: the tag (default: master, else the first)')
    .option('--epic <id>', 'beads: just the issues under this epic (repeatable)', commaSeparated)
    .option('--label <label>', 'beads: just the issues with this label (repeatable)', commaSeparated)
    .action(lazy(() => import('../commands/import'), 'importCommand'));

  withPlannerFlags(
    define(
      program,
      'draft [document]',
      'Have an agent draft a graph from a goal, or from a plan in any form',
      "draft --goal 'Customers can export their orders as CSV'",
      'draft docs/roadmap.md -o roadmap.yaml --agent codex',
    )
      .option('--goal <text>', 'what the work is to achieve, in place of a document')
      // They are refused by the command, which can say what was probably meant.
      .allowExcessArguments(),
    'execution-graph.yaml',
  ).action(lazy(() => import('../commands/planner'), 'draft'));

  withPlannerFlags(
    define(
      program,
      'refine [graph]',
      "Have an agent fill in a graph's files, checks and estimates, so that more can overlap",
      'refine',
      'refine shop.yaml --keep-order -o refined.yaml',
    ).option('--keep-order', 'drop no dependency, even one that was only assumed'),
    'the graph itself',
  ).action(lazy(() => import('../commands/planner'), 'refine'));

  withOverlapFlags(
    define(
      program,
      'plan [file]',
      'Validate a graph, and show what can run in parallel and why',
      'plan',
      'plan shop.yaml --parallel 3 --format markdown',
    ),
  )
    .addOption(
      new Option('--format <format>', 'how to show it (default: text)').choices(['text', 'markdown', 'mermaid']),
    )
    .action(lazy(() => import('../commands/plan'), 'plan'));
}
