import type { Command } from 'commander';

export function serviceCommands(program: Command): void {
  void program;
}
