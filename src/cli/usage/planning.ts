import { Option, type Command } from 'commander';
import type { PlanFlags } from '../commands/plan';
import { define } from './define';
import { withOverlapFlags } from './overlap';

export function planningCommands(program: Command): void {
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
    .action(async (file: string | undefined, flags: PlanFlags) => (await import('../commands/plan')).plan(file, flags));
}
