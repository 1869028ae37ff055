// The files in this folder only declare commands. Each loads its code when it is run, which keeps start-up fast.
import type { Command } from 'commander';

/** A command with `--json` and examples. */
export const define = (program: Command, usage: string, description: string, ...examples: string[]): Command =>
  program
    .command(usage)
    .description(description)
    .option('--json', 'print one JSON document and nothing else')
    .addHelpText('after', `\nExample:\n${examples.map((example) => `  execgraph ${example}`).join('\n')}`);

/** A command about one run. */
export const defineOnRun = (...args: Parameters<typeof define>): Command =>
  define(...args).option('--run <id>', 'the run (default: the only open one, else the latest)');

/** An action that loads a command's module, and calls the function `name` with the command's arguments and flags. */
export const lazy =
  <Name extends string>(load: () => Promise<NoInfer<Record<Name, (...args: never[]) => Promise<void>>>>, name: Name) =>
  async (...args: unknown[]): Promise<void> =>
    (await load())[name](...(args as never[]));

/** `--budget` given twice sets both caps: keeping only the last would lift the first without a word. */
export const addCap = (cap: string, earlier?: string): string => (earlier === undefined ? cap : `${earlier}, ${cap}`);
