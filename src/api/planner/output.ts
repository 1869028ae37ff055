// The file that `draft` or `refine` writes.
import { access, constants, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { badInput, failed, hasCode, messageOf } from '../../errors';
import { analyse } from '../../graph/analysis';
import type { Graph } from '../../graph/model';
import { ifPresent } from '../../os/files';
import { readText } from '../../os/read-text';
import type { Planned } from '../../policy/planner/results';
import { forecastPlan } from '../plans';
import type { Session } from './session';

export interface Output {
  /** As the user named it. */
  name: string;
  /** With links resolved. */
  path: string;
  /** What it holds as the command starts, if that can be read. */
  text?: string;
}

export async function realPathOf(cwd: string, name: string): Promise<string> {
  const path = resolve(cwd, name);
  const folder = (await ifPresent(realpath(dirname(path)))) ?? dirname(path);
  return (await ifPresent(realpath(path))) ?? join(folder, basename(path));
}

const textAt = (path: string): Promise<string | undefined> => readText(path).catch(() => undefined);

/** Refuses a file that can't be written now, before a call is paid for. */
export async function reserveOutput(name: string, path: string, mayReplace = false): Promise<Output> {
  const found = await ifPresent(stat(path));
  if (found && !found.isFile()) throw badInput(`Cannot write ${name}: it is not a file. Give -o a file.`);
  if (found && !mayReplace) throw badInput(`${name} exists. Add --force to replace it, or give -o another file.`);
  await access(dirname(path), constants.W_OK).catch((error: unknown) => {
    const why = hasCode(error, 'ENOENT', 'ENOTDIR') ? 'its folder does not exist.' : messageOf(error);
    throw badInput(`Cannot write ${name}: ${why}`);
  });
  return { name, path, text: await textAt(path) };
}

/** A planner takes minutes, in which a person may have saved the file. Neither's work is then lost. */
async function writeOutput({ dir }: Session, output: Output, text: string): Promise<void> {
  const now = await textAt(output.path);
  if (now === text) return;
  if (now === output.text) return writeFileAtomic(output.path, text);
  const kept = join(dir, basename(output.path));
  await writeFileAtomic(kept, text);
  throw failed(
    `${output.name} changed while the planner worked, so it is left as it is. The planner's graph is in ${kept}.`,
  );
}

/** Writes the planner's graph, and says what a run of it may gain and cost. */
export async function writeGraph(
  session: Session,
  output: Output,
  { text, graph }: { text: string; graph: Graph },
  cwd: string,
): Promise<Pick<Planned, 'file' | 'graph' | 'analysis' | 'forecast'>> {
  await writeOutput(session, output, text);
  const analysis = analyse(graph);
  return { file: output.name, graph: text, analysis, forecast: await forecastPlan(graph, analysis, cwd) };
}
