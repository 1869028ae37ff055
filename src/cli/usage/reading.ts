import { type Command, InvalidArgumentError, Option } from 'commander';
import ms from 'ms';
import { define, defineOnRun, lazy } from './define';

/** Node's timers count no further. */
const LONGEST_TIMEOUT = '24d';

function parseTimeout(text: string): number {
  const duration = /^[\d.]*$/.test(text) ? Number(text) * 1000 : ms(text as ms.StringValue);
  if (duration > 0 && duration <= ms(LONGEST_TIMEOUT)) return duration;
  throw new InvalidArgumentError(`Give a duration such as 90s, 10m or 2h, of at most ${LONGEST_TIMEOUT}.`);
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a number up to 65535, or 0 for any free port.');
}

export const addWatchFlags = (command: Command): Command =>
  command
    .addOption(new Option('--until <event>', 'exit 3 as soon as a gate is open').choices(['gate']))
    .option('--timeout <duration>', 'stop following after this long; the run goes on', parseTimeout);

export function readingCommands(program: Command): void {
  addWatchFlags(
    defineOnRun(
      program,
      'watch',
      'Follow a run live, and answer its gates',
      'watch',
      'watch --until gate --timeout 10m --json',
    ),
  ).action(lazy(() => import('../commands/watch'), 'watch'));

  defineOnRun(
    program,
    'status',
    'Show where a run stands, and its open gates',
    'status',
    'status --run shop-1 --json',
  ).action(lazy(() => import('../commands/status'), 'status'));

  define(program, 'list', "List this repository's runs, newest first", 'list').action(
    lazy(() => import('../commands/list'), 'list'),
  );

  defineOnRun(program, 'logs', "Show what a node's agents and checks said, ran and edited", 'logs api -f', 'logs run')
    .argument('<node>', 'a node, an open gate, or "run" for the checks on the base and at the end')
    .addOption(new Option('-f, --follow', 'go on until the node is finished').conflicts('json'))
    .option('--raw', "the agents' own output, not put into words")
    .action(lazy(() => import('../commands/logs'), 'logs'));

  defineOnRun(
    program,
    'diff',
    "Show all that a run has landed, or one node's change, landed or not",
    'diff',
    'diff api',
  )
    .argument('[node]', 'a node or an open gate')
    .action(lazy(() => import('../commands/diff'), 'diff'));

  defineOnRun(
    program,
    'report',
    "Print the run's account as Markdown, fit for a pull request",
    'report',
    'report --html > report.html',
  )
    .addOption(new Option('--html', 'one self-contained page, with the graph and a timeline').conflicts('json'))
    .action(lazy(() => import('../commands/report'), 'report'));

  defineOnRun(
    program,
    'verify',
    "Prove a run's branch again, with a fresh clone, a fresh setup and its checks",
    'verify',
    'verify --all --run shop-1',
  )
    .option('--all', 'every commit, and not only the last')
    .option('--sandbox', "confine the checks, even if the run's were not")
    .action(lazy(() => import('../commands/verify'), 'verify'));

  define(program, 'serve', 'Review runs and answer their gates in a browser', 'serve', 'serve --port 7420 --no-open')
    .option('--port <n>', 'the port on 127.0.0.1 (default: the one last used, or else any free one)', parsePort)
    .option('--no-open', 'only print the address')
    .action(lazy(() => import('../commands/serve'), 'serve'));

  defineOnRun(program, 'ui', "Open the run, or a node, in Temporal's web UI", 'ui', 'ui api')
    .argument('[node]', 'a node that has started, or an open gate')
    .action(lazy(() => import('../commands/ui'), 'ui'));
}
