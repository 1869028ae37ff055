// `watch` in a pipe or a log: one plain line for each thing that happens.
import type { NodeStatus, Status } from '../policy/status';
import { gatesLines } from './gates';
import { inline, PLAIN } from './screen';
import { remarksOf } from './status';
import { stepsOf } from './table';
import { clockText, progressOf } from './words';

function nodeTexts(status: Status): Map<string, string> {
  const stepOf = stepsOf(status);
  const textOf = (node: NodeStatus): string =>
    node.state === 'active' ? (node.step ?? 'active') : [...new Set([node.state, stepOf(node)])].join(' ').trim();
  return new Map(status.nodes.map((node) => [node.id, textOf(node)]));
}

/** What is new in `after`. With no `before`, that is what is under way. */
export function changeLines(before: Status | undefined, after: Status, now: number): string[] {
  const { done, total } = progressOf(after.nodes);
  const [old, texts] = [before && nodeTexts(before), nodeTexts(after)];
  const changed = after.nodes.filter(({ id, state }) =>
    old ? state !== 'ready' && state !== 'planned' && old.get(id) !== texts.get(id) : state === 'active',
  );
  // A wait's text includes the time left, so both statuses use the same `now` to be comparable.
  const printed = before ? remarksOf(before, now) : [];
  const events = [
    ...(before?.state === after.state ? [] : [`${after.run} is ${after.state}, with ${done}/${total} done`]),
    ...changed.map(({ id, state }) => `${id}: ${texts.get(id)}${state === 'done' ? ` (${done}/${total})` : ''}`),
    ...remarksOf(after, now).filter((remark) => !printed.includes(remark)),
  ];
  const seen = new Set(before?.gates.map(({ id }) => id));
  const opened = after.gates.filter(({ id }) => !seen.has(id));
  return [...events.map((event) => `${clockText(now)} ${inline(event)}`), ...gatesLines(opened, PLAIN)];
}
