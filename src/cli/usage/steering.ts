import type { Command } from 'commander';

export function steeringCommands(program: Command): void {
  void program;
}
