import type { Command } from 'commander';

export function readingCommands(program: Command): void {
  void program;
}
