#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EXIT, hasCode, isUserError, messageOf } from '../errors';
import { printJson, warn } from './output';
import { commandLine } from './program';

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  return isUserError(error) ? EXIT[error.kind] : EXIT.failed;
}

async function main(): Promise<void> {
  try {
    await commandLine().parseAsync();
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
