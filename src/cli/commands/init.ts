import { dirname, relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { starterGraph } from '../../import/starter';
import { propose } from '../../import/toolchains';
import { DEFAULT_GRAPH_FILE } from '../../api/graph-file';
import { packageFile } from '../../os/paths';
import { surveyProject } from '../../api/new-graph';
import { planCommand, writeGraph } from '../new-graph';
import { print, printJson, warn } from '../output';
import type { JsonFlag } from '../usage/define';

export interface InitFlags extends JsonFlag {
  output?: string;
  force?: boolean;
  check?: string[];
}

/** A relative path serves everyone who clones the repository, but only if the package is installed in it. */
function schemaFor(graph: string, root: string): string {
  const schema = packageFile('schema/execution-graph.schema.json');
  return schema.startsWith(root + sep) ? relative(dirname(graph), schema) : pathToFileURL(schema).href;
}

export async function init({ output = DEFAULT_GRAPH_FILE, force, check = [], json }: InitFlags): Promise<void> {
  const { root, name, survey } = await surveyProject();
  const proposals = propose(survey);
  await writeGraph(output, starterGraph(name, proposals, check, schemaFor(output, root)), force);
  const checks = check.length > 0 ? check : proposals.checks;
  if (json) printJson({ file: output, setup: proposals.setup, copy: proposals.copy, checks });
  else print(`Wrote ${output}. Describe your tasks in it, then: ${planCommand(output)}`);
  if (checks.length === 0)
    warn('No check was found. Add the command that tests this project under verification.required_checks.');
}
