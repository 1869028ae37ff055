import type { JSX } from 'preact';
import type { GateKind, NodeStatus, NodeStep, Status } from '../../policy/status';
import { inline } from '../screen';
import { NODE_STATES } from '../states';
import { activeTime, costCell, elapsedText, shortCommit } from '../words';
import type { DrawnNode, LinkTo } from './model';
import { Table } from './table';

const STEPS: Record<NodeStep, string> = {
  implement: 'Implementing',
  fix: 'Fixing',
  verify: 'Checking',
  arbitrate: 'Arbitrating',
  land: 'Landing',
};

const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export function NodeState({ node: { state, step }, gate }: { node: NodeStatus; gate?: GateKind }): JSX.Element {
  const atGate = state === 'blocked' && gate !== undefined && gate !== 'blocked';
  return (
    <span class={`state ${state}`}>
      <span aria-hidden="true">{NODE_STATES[state].mark}</span>{' '}
      {step ? STEPS[step] : capitalised(atGate ? `${gate} gate` : state)}
    </span>
  );
}

export const RunState = ({ state }: Pick<Status, 'state'>): JSX.Element => (
  <span class={`state ${state}`}>{capitalised(state)}</span>
);

interface Props extends Pick<Status, 'gates'> {
  nodes: DrawnNode[];
  now: number;
  linkTo: LinkTo;
}

function commitCell({ state, commit, spans }: NodeStatus): JSX.Element | string {
  if (commit) return <code>{shortCommit(commit)}</code>;
  return state !== 'done' ? '' : spans.length > 0 ? 'no change' : 'before this run';
}

export function NodeTable({ nodes, gates, now, linkTo }: Props): JSX.Element {
  const kinds = new Map(gates.map(({ node, kind }) => [node, kind]));
  const rows = nodes.map((node) => [
    <>
      <a class="id" href={linkTo(node.id)}>
        {inline(node.id)}
      </a>{' '}
      <span class="faint">{inline(node.title)}</span>
      {node.latest && <span class="latest">{inline(node.latest)}</span>}
    </>,
    <NodeState node={node} gate={kinds.get(node.lands_with ?? node.id)} />,
    commitCell(node),
    node.fix_rounds ? String(node.fix_rounds) : '',
    node.spans.length > 0 ? elapsedText(activeTime(node, now)) : '',
    costCell(node.cost),
  ]);
  return <Table headings={['Node', 'State', 'Commit', 'Fix rounds', 'Time', 'Cost']} rows={rows} />;
}
