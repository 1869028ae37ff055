#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { EXIT, hasCode, isUserError, messageOf } from '../errors';
import { printJson, warn } from './output';
import { planningCommands } from './usage/planning';
import { readingCommands } from './usage/reading';
import { runningCommands } from './usage/running';
import { serviceCommands } from './usage/services';
import { steeringCommands } from './usage/steering';
import { upkeepCommands } from './usage/upkeep';
import { version } from './version';

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  return isUserError(error) ? EXIT[error.kind] : EXIT.failed;
}

async function main(): Promise<void> {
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
  try {
    await program.parseAsync();
  } catch (error) {
    process.exitCode = exitCodeOf(error);
    if (!(error instanceof CommanderError)) warn(messageOf(error));
    if (process.exitCode !== EXIT.ok && process.argv.includes('--json')) printJson({ error: messageOf(error) });
    if (process.env.EXECGRAPH_DEBUG) console.error(error);
  }
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? EXIT.ok : EXIT.failed));
void main();
