import { realpath } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { badInput, hasCode } from '../../errors';
import { importPlan, type ImportOptions } from '../../import/compile';
import { hashSource, readText, whyUnreadable } from '../../api/graph-file';
import { surveyProject } from '../../api/new-graph';
import { plural } from '../../text/excerpt';
import { planCommand, writeGraph } from '../new-graph';
import { print, printJson, warn } from '../output';
import type { JsonFlag } from '../usage/define';

export interface ImportFlags extends ImportOptions, JsonFlag {
  output?: string;
  force?: boolean;
}

export async function importCommand(name: string, flags: ImportFlags): Promise<void> {
  const text = await readText(name).catch((error: unknown) => {
    const why = hasCode(error, 'ENOENT', 'EISDIR')
      ? 'there is no such file. Name the one that lists the tasks.'
      : whyUnreadable(error);
    throw badInput(`Cannot read ${name}: ${why}`);
  });
  const real = (path: string): Promise<string> => realpath(path).catch(() => resolve(path));
  const [place, surroundings] = await Promise.all([real(name), surveyProject()]);
  const { output } = flags;
  if (output !== undefined && (await real(output)) === place)
    throw badInput(`${output} is the plan itself. Give -o another file.`);

  const file = { name, path: relative(surroundings.root, place), text, hash: hashSource(text) };
  const { format, graph, counts, notes, advice } = importPlan(file, flags, surroundings);
  if (output !== undefined) await writeGraph(output, graph, flags.force);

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
