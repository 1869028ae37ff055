import { Command } from 'commander';
import { version } from '../api/version';
import { planningCommands } from './usage/planning';
import { readingCommands } from './usage/reading';
import { runningCommands } from './usage/running';
import { serviceCommands } from './usage/services';
import { steeringCommands } from './usage/steering';
import { upkeepCommands } from './usage/upkeep';

const GROUPS = {
  Planning: planningCommands,
  Running: runningCommands,
  'Watching and reading': readingCommands,
  'Gates and steering': steeringCommands,
  Services: serviceCommands,
  Upkeep: upkeepCommands,
};

const EXAMPLE = `
Example:
  execgraph draft --goal 'Customers can export their orders as CSV'
  execgraph plan
  execgraph run
  execgraph pr

Add --help to a command to see its flags.`;

/** Every command and flag. Parsing throws rather than exits. */
export function commandLine(): Command {
  const program = new Command('execgraph')
    .description('Carry out an approved plan with coding agents, and get a branch on which every commit was checked.')
    .version(version())
    .showHelpAfterError('Add --help to see the usage.')
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`.trim(),
    })
    .addHelpText('after', EXAMPLE)
    .exitOverride();
  for (const [heading, add] of Object.entries(GROUPS)) add(program.commandsGroup(`${heading}:`));
  return program.helpCommand('help [command]', "Show a command's flags, with an example");
}
