import type { Screen } from './screen';

/** Colours a line of a diff, which is already printable. */
export function paintDiffLine(line: string, { colors }: Screen): string {
  if (/^(diff --git|--- (a\/|"a\/|\/dev\/null)|\+\+\+ (b\/|"b\/|\/dev\/null))/.test(line)) return colors.bold(line);
  if (line.startsWith('@@')) return colors.cyan(line);
  if (line.startsWith('+')) return colors.green(line);
  return line.startsWith('-') ? colors.red(line) : line;
}
