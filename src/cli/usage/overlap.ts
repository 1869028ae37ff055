import { type Command, InvalidArgumentError } from 'commander';

function parseCap(text: string): number | { file: string } {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  if (/\/|\.[a-z]+$/i.test(text)) return { file: text };
  throw new InvalidArgumentError('Give a whole number of 1 or more.');
}

/** In `run --parallel shop.yaml`, the word after the flag is the command's file. */
function takeFile(command: Command): void {
  const { parallel } = command.opts<{ parallel?: ReturnType<typeof parseCap> | true }>();
  if (typeof parallel !== 'object') return;
  if (command.args.length > 0) command.error(`error: --parallel takes a whole number, not '${parallel.file}'`);
  command.processedArgs[0] = parallel.file;
  command.setOptionValue('parallel', true);
}

/** Adds the options that make up `OverlapFlags` to a command whose argument is a graph's file. */
export const withOverlapFlags = (command: Command): Command =>
  command
    .hook('preAction', takeFile)
    .option('--parallel [n]', 'authorise independent nodes to overlap, at most n at once', parseCap)
    .option('--sequential', 'work on one node at a time')
    .option('--optimistic', 'let nodes that list no files overlap, leaving their conflicts to the landing');
