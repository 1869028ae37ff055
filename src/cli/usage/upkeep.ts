import { type Command, Option } from 'commander';
import { AGENT_NAMES } from '../../graph/model';
import { define, lazy } from './define';

export function upkeepCommands(program: Command): void {
  define(
    program,
    'doctor [file]',
    'Check the agents, git, Temporal and the disk, and say how to mend what is wrong',
    'doctor',
    'doctor --agent codex',
  )
    .addOption(new Option('--agent <name>', 'check this agent as the implementer').choices(AGENT_NAMES))
    .action(lazy(() => import('../commands/doctor'), 'doctor'));

  define(program, 'clean', 'Show, then remove, the workspaces and logs of ended runs', 'clean', 'clean --yes')
    .option('--run <id>', 'only this run (default: every ended one)')
    .option('-y, --yes', 'remove them without asking')
    .option('--dry-run', 'only show them')
    .option('--unlanded', 'also delete work that never landed')
    .action(lazy(() => import('../commands/clean'), 'clean'));
}
