import { type Command, Option } from 'commander';
import { define, lazy } from './define';

export function serviceCommands(program: Command): void {
  define(program, 'up', "Start Temporal's server and this repository's worker in the background", 'up').action(
    lazy(() => import('../commands/up'), 'up'),
  );

  define(program, 'down', "Stop this repository's worker, and the server if no other needs it", 'down', 'down --all')
    .option('--all', 'stop the workers of every repository, and the server')
    .action(lazy(() => import('../commands/down'), 'down'));

  define(
    program,
    'worker',
    "Run this repository's worker in the foreground",
    'worker',
    'worker --remote origin --max-nodes 4 --metrics 127.0.0.1:9464',
  )
    .option('--remote <name>', 'also work on the runs that are shared through this git remote')
    .option('--max-nodes <n>', 'work on at most this many nodes of shared runs at once')
    .option('--metrics <address>', 'serve Prometheus metrics at this port, or IP address and port')
    .addOption(new Option('--background <root>').hideHelp())
    .addOption(new Option('--replay <root>').hideHelp())
    .action(lazy(() => import('../commands/worker'), 'worker'));
}
