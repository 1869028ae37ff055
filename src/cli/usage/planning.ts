import type { Command } from 'commander';

export function planningCommands(program: Command): void {
  void program;
}
