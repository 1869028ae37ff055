import type { Screen } from './screen';

/** Colours a line of a diff, which is already printable. */
export function paintDiffLine(line: string, { colors }: Screen): string {
  if (/^(diff |--- (a\/|"a\/|\/dev\/null)|\+\+\+ (b\/|"b\/|\/dev\/null))/.test(line)) return colors.bold(line);
  if (line.startsWith('@@')) return colors.cyan(line);
  if (line.startsWith('+')) return colors.green(line);
  return line.startsWith('-') ? colors.red(line) : line;
}

const FILE_HEADER =
  /(?<=^|\n)diff --git a\/(.*) b\/\1\n(?:(new|deleted) file mode 100644\n)?index .*\n--- .*\n\+\+\+ .*/g;

/** For a small screen: an ordinary file's header takes one line. Others, such as a change of mode, stay whole. */
export const compactDiff = (patch: string): string =>
  patch.replace(FILE_HEADER, (_, path: string, change?: string) => `diff ${path}${change ? ` (${change})` : ''}`);
