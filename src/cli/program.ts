import { Command } from 'commander';
import { planningCommands } from './usage/planning';
import { readingCommands } from './usage/reading';
import { runningCommands } from './usage/running';
import { serviceCommands } from './usage/services';
import { steeringCommands } from './usage/steering';
import { upkeepCommands } from './usage/upkeep';
import { version } from './version';

/** Every command and flag. Parsing throws rather than exits. */
export function commandLine(): Command {
  const program = new Command('execgraph')
    .description('Carry out an approved plan with coding agents, and get a branch on which every commit was checked.')
    .version(version())
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  for (const add of [
    planningCommands,
    runningCommands,
    readingCommands,
    steeringCommands,
    serviceCommands,
    upkeepCommands,
  ]) {
    add(program);
  }
  return program;
}
