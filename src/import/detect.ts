import { beads } from './formats/beads';
import { bmad } from './formats/bmad';
import { cursor } from './formats/cursor';
import { dumplink } from './formats/dumplink';
import { gsd } from './formats/gsd';
import { kiro, openSpec } from './formats/kiro';
import { markdownList } from './formats/list';
import { planMode } from './formats/plan-mode';
import { ralph } from './formats/ralph';
import { specKit } from './formats/spec-kit';
import { superpowers } from './formats/superpowers';
import { taskMaster } from './formats/taskmaster';
import type { Format } from './plan';
import { PlanText } from './plan-text';

/** The most distinctive first: nearly any Markdown plan would pass for a list. */
export const FORMATS: Format[] = [
  ralph,
  beads,
  taskMaster,
  cursor,
  gsd,
  dumplink,
  bmad,
  specKit,
  superpowers,
  openSpec,
  kiro,
  planMode,
  markdownList,
];

/** Also true of a graph with mistakes in it, whose YAML would otherwise pass for a Markdown list. */
export function isGraph(source: PlanText): boolean {
  if (source.isJson) return /"nodes"\s*:\s*[{[]/.test(source.text) && !/"(tasks|issue_type)"\s*:/.test(source.text);
  const { blocks, lines } = source.markdown;
  const written = source.text.split('\n');
  for (const block of blocks) if (block.kind === 'fence' && !block.parent) written.fill('', block.line - 1, block.end);
  // A plan's front matter, which `lines` lacks, may have these keys too.
  const isGraphKey = (line: string, index: number): boolean =>
    lines[index] !== '' && /^((project|verification):|version: 1)\s*$/.test(line);
  return written.some((line, index) => /^["']?(nodes|execution_policy)["']? ?:/.test(line) || isGraphKey(line, index));
}

export const formatOf = (source: PlanText): Format | undefined =>
  isGraph(source) ? undefined : FORMATS.find((format) => format.recognises(source));

/** The format of another tool's plan, judged by its content. Never matches an execution graph. */
export const detectFormat = (text: string): Format | undefined => formatOf(new PlanText(text));
