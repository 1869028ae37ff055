import type { Command } from 'commander';

export function runningCommands(program: Command): void {
  void program;
}
