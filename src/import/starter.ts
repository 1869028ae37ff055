import { PLACEHOLDERS } from '../graph/placeholders';
import { slug } from './prose';
import type { Proposals } from './toolchains';
import { GraphFile } from './write';

/** The graph that `init` writes. `checks` replace the proposed ones. */
export function starterGraph(name: string, proposals: Proposals, checks: string[], schema: string): string {
  const file = new GraphFile([
    `yaml-language-server: $schema=${schema}`,
    'Describe your tasks under `nodes`, then use `execgraph plan` and `execgraph run`.',
  ]);
  file.section('project', { id: slug(name) || 'project' });
  file.policy(
    { require_human_activation: true, parallel_execution: 'explicit_only' },
    {
      require_human_activation: 'Each node waits for `execgraph activate`, unless the run has --yes.',
      parallel_execution: 'Independent nodes overlap only with --parallel. Or: allowed, never.',
    },
  );
  file.proposals(proposals, checks);
  const isChecked = checks.length + proposals.checks.length > 0;
  file.nodes(
    [
      {
        id: 'first',
        comment: '`files` are what a node may write. Nodes whose files cannot overlap are independent.',
        values: {
          goal_condition: PLACEHOLDERS.firstGoal,
          files: ['src/**', 'test/**'],
          acceptance: [PLACEHOLDERS.acceptance],
        },
      },
      {
        id: 'second',
        values: {
          depends_on: ['first'],
          goal_condition: PLACEHOLDERS.nextGoal,
        },
      },
    ],
    isChecked,
  );
  return file.toString();
}
