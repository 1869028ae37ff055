// The content that the text, Markdown and Mermaid views of a plan share.
import type { Analysis } from '../graph/analysis';
import type { Graph, GraphNode } from '../graph/model';
import type { Forecast } from '../policy/forecast';
import { head, oneLine, plural, shortList } from '../text/excerpt';
import { estimateText } from './forecast';

const PATH_SHOWN = 12;
const MAX_LABEL = 300;

export const nodeLabel = ({ title, goalCondition }: GraphNode): string =>
  head(oneLine(title ?? goalCondition), MAX_LABEL);

export const headingOf = ({ project }: Graph): string =>
  oneLine(project.outcome ? `${project.id}: ${project.outcome}` : project.id);

export function phasesWithNodes(graph: Graph, analysis: Analysis): { name: string; nodes: GraphNode[] }[] {
  const byId = new Map(graph.nodes.map((node) => [node.id, node]));
  return analysis.phases.map(({ nodes, strategy }, index) => ({
    name: `Phase ${index + 1}: ${strategy.toLowerCase()}, ${plural(nodes.length, 'node')}`,
    nodes: nodes.map((id) => byId.get(id)!),
  }));
}

function pathOf(ids: string[]): string {
  if (ids.length <= PATH_SHOWN) return ids.join(' → ');
  return `${[...ids.slice(0, PATH_SHOWN - 2), '…', ids.at(-1)].join(' → ')} (${ids.length} nodes)`;
}

const callsText = ({ agent_calls: least, agent_calls_with_fixes: most = least }: Analysis): string =>
  most > least
    ? `${least} if nothing needs a fix; up to ${most} with every fix round`
    : `${least}, if nothing needs a retry`;

export function factsOf(analysis: Analysis, forecast?: Forecast): [string, string][] {
  const { expected_speedup: expected, possible_speedup: possible } = analysis;
  const inState = (state: GraphNode['state']): string =>
    shortList(analysis.nodes.filter((node) => node.state === state).map(({ id }) => id));
  const facts: [string, string][] = [
    ['Critical path', pathOf(analysis.critical_path)],
    ['Speed-up', `${expected}× expected${possible > expected ? `; ${possible}× with --parallel` : ''}`],
    ['Agent calls', callsText(analysis)],
    ['Forecast', forecast && forecast.nodes > 0 ? estimateText(forecast) : ''],
    ['Landed as one', shortList(analysis.tied.map((ids) => ids.join(' + ')))],
    ['Unchecked', shortList(analysis.unchecked)],
    ['Done', inState('done')],
    ['Cut', inState('cut')],
  ];
  return facts.filter(([, value]) => value !== '');
}

export function listsOf({ conflicts, suggestions }: Analysis): [string, string[]][] {
  const lists: [string, string[]][] = [
    ['Conflicts', conflicts.map(({ nodes, reason }) => `${shortList(nodes)}: ${reason}`)],
    ['Suggestions', suggestions],
  ];
  return lists.filter(([, items]) => items.length > 0);
}
