import { DEFAULT_GRAPH_FILE } from '../../api/graph-file';
import { writeStarterGraph } from '../../api/new-graph';
import type { JsonFlag } from '../flags';
import { planCommand } from '../new-graph';
import { print, printJson, warn } from '../output';

interface InitFlags extends JsonFlag {
  output?: string;
  force?: boolean;
  check?: string[];
}

export async function init({ output = DEFAULT_GRAPH_FILE, force, check = [], json }: InitFlags): Promise<void> {
  const proposals = await writeStarterGraph(output, check, force);
  const checks = check.length > 0 ? check : proposals.checks;
  const { setup, copy, commits, sandbox } = proposals;
  if (json) printJson({ file: output, setup, copy, checks, commits, sandbox });
  else print(`Wrote ${output}. Describe your tasks in it, then: ${planCommand(output)}`);
  if (checks.length === 0)
    warn('No check was found. Add the command that tests this project under verification.required_checks.');
}
