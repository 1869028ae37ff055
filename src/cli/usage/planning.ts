import { type Command, InvalidArgumentError, Option } from 'commander';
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
