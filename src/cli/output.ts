import { printable, printableJson } from '../text/escape';

/** A result, for stdout. Whatever it quotes stays text. */
export const print = (text: string): void => void process.stdout.write(`${printable(text)}\n`);

/** Progress, warnings and errors go to stderr, so that stdout is the result alone. */
export const warn = (text: string): void => void process.stderr.write(`${printable(text)}\n`);

export const printJson = (value: unknown): void => void process.stdout.write(`${printableJson(value)}\n`);
