import { InvalidArgumentError, type Command } from 'commander';

function parseCap(text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number of 1 or more. A graph file goes before --parallel.');
}

/** Adds the options that make up `OverlapFlags`. */
export const withOverlapFlags = (command: Command): Command =>
  command
    .option('--parallel [n]', 'authorise independent nodes to overlap, at most n at once', parseCap)
    .option('--sequential', 'work on one node at a time')
    .option('--optimistic', 'let nodes that list no files overlap, leaving their conflicts to the landing');
