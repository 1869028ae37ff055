import { importFile, type ImportFileOptions } from '../../api/new-graph';
import { plural } from '../../text/excerpt';
import type { JsonFlag } from '../flags';
import { planCommand } from '../new-graph';
import { print, printJson, warn } from '../output';

export async function importCommand(name: string, flags: ImportFileOptions & JsonFlag): Promise<void> {
  const { output } = flags;
  const { format, graph, counts, notes, advice } = await importFile(name, flags);
  if (flags.json) printJson({ format: format.name, file: output ?? null, ...counts, notes, advice, graph });
  else if (output === undefined) print(graph.trimEnd());
  for (const note of notes) warn(`${name}:${note.line}: ${note.text}`);
  const { nodes, done, cut, edges } = counts;
  warn(
    `Read as ${format.label}: ${plural(nodes, 'node')} (${done} done, ${cut} cut), ${plural(edges, 'dependency', 'dependencies')}.`,
  );
  for (const line of advice) warn(line);
  if (output !== undefined) warn(`Wrote ${output}. Review it, then: ${planCommand(output)}`);
}
