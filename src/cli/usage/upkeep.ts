import { type Command, Option } from 'commander';
import { AGENT_NAMES } from '../../graph/model';
import type { CleanFlags } from '../commands/clean';
import type { DoctorFlags } from '../commands/doctor';
import { define } from './define';

export function upkeepCommands(program: Command): void {
  define(
    program,
    'doctor [file]',
    'Check the agents, git, Temporal and the disk, and say how to mend what is wrong',
    'doctor',
    'doctor --agent codex',
  )
    .addOption(new Option('--agent <name>', 'check this agent as the implementer').choices(AGENT_NAMES))
    .action(async (file: string | undefined, flags: DoctorFlags) =>
      (await import('../commands/doctor')).doctor(file, flags),
    );

  define(program, 'clean', 'Show, then remove, the workspaces and logs of ended runs', 'clean', 'clean --yes')
    .option('--run <id>', 'only this run (default: every ended one)')
    .option('-y, --yes', 'remove them without asking')
    .option('--dry-run', 'only show them')
    .option('--unlanded', 'also delete work that never landed')
    .action(async (flags: CleanFlags) => (await import('../commands/clean')).clean(flags));
}
