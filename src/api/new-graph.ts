// Writing a new graph: a starter, or one imported from a plan. Both propose setup and checks from the project's files.
import { realpath, writeFile } from 'node:fs/promises';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { badInput, hasCode, messageOf } from '../errors';
import { type ImportOptions, importPlan, type TargetRepo } from '../import/compile';
import { starterGraph } from '../import/starter';
import { proposeCommands } from '../import/toolchains';
import { packageFile } from '../os/paths';
import { readText, whyUnreadable } from '../os/read-text';
import { repositoryIfAny } from '../store/repository';
import { hashSource } from './graph-file';
import { readProjectFiles } from './project-files';
import { proposesSandbox } from './sandbox';

/** Outside a repository, the current folder is the project. */
export async function scanRepo(cwd = process.cwd()): Promise<TargetRepo> {
  const repo = await repositoryIfAny(cwd);
  const root = await realpath(repo?.root ?? cwd);
  const [files, hasSandbox] = await Promise.all([readProjectFiles(root, Boolean(repo)), proposesSandbox()]);
  return { root, name: basename(root), repoFiles: { ...files, hasSandbox } };
}

async function writeGraph(path: string, text: string, force = false): Promise<void> {
  try {
    await writeFile(path, text, { flag: force ? 'w' : 'wx' });
  } catch (error) {
    if (hasCode(error, 'EEXIST')) throw badInput(`${path} exists. Add --force to replace it, or give -o another file.`);
    throw badInput(
      `Cannot write ${path}: ${hasCode(error, 'ENOENT') ? 'its folder does not exist.' : messageOf(error)}`,
    );
  }
}

/** A relative path serves everyone who clones the repository, but only if the package is installed in it. */
function schemaFor(graph: string, root: string): string {
  const schema = packageFile('schema/execution-graph.schema.json');
  return schema.startsWith(root + sep) ? relative(dirname(graph), schema) : pathToFileURL(schema).href;
}

export async function writeStarterGraph(
  output: string,
  checks: string[],
  force?: boolean,
): Promise<ReturnType<typeof proposeCommands>> {
  const { root, name, repoFiles } = await scanRepo();
  const proposals = proposeCommands(repoFiles);
  await writeGraph(output, starterGraph(name, proposals, checks, schemaFor(output, root)), force);
  return proposals;
}

export interface ImportFileOptions extends ImportOptions {
  output?: string;
  force?: boolean;
}

export async function importFile(name: string, options: ImportFileOptions): Promise<ReturnType<typeof importPlan>> {
  const text = await readText(name).catch((error: unknown) => {
    const why = hasCode(error, 'ENOENT', 'EISDIR')
      ? 'there is no such file. Name the one that lists the tasks.'
      : whyUnreadable(error);
    throw badInput(`Cannot read ${name}: ${why}`);
  });
  const real = (path: string): Promise<string> => realpath(path).catch(() => resolve(path));
  const [place, project] = await Promise.all([real(name), scanRepo()]);
  const { output } = options;
  if (output !== undefined && (await real(output)) === place)
    throw badInput(`${output} is the plan itself. Give -o another file.`);

  const file = { name, path: relative(project.root, place), text, hash: hashSource(text) };
  const imported = importPlan(file, options, project);
  if (output !== undefined) await writeGraph(output, imported.graph, options.force);
  return imported;
}
