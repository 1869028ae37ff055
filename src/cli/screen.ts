import picocolors from 'picocolors';
import { PLAIN, type Screen } from '../views/screen';

export const onTerminal = (): boolean => Boolean(process.stdout.isTTY) && process.env.TERM !== 'dumb';

/** What stdout can show at this moment. */
export function stdoutScreen(): Screen {
  if (!onTerminal()) return PLAIN;
  const { columns, rows } = process.stdout;
  return { width: columns || 80, height: rows || 24, colors: picocolors.createColors(!process.env.NO_COLOR) };
}

/** Prints a view. Unlike `print` it lets colours through: the view has already made what it quotes printable. */
export const show = (view: string): void => void process.stdout.write(`${view}\n`);
