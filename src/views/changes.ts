// `watch` in a pipe or a log: one plain line for each thing that happens.
import type { NodeStatus, Status } from '../policy/status';
import { gatesLines } from './gates';
import { inline, PLAIN } from './screen';
import { noticesOf } from './status';
import { stepsOf } from './table';
import { clockText, progressOf } from './words';

function nodeNews(status: Status): Map<string, string> {
  const stepOf = stepsOf(status);
  const newsOf = (node: NodeStatus): string =>
    node.state === 'active' ? (node.step ?? 'active') : [...new Set([node.state, stepOf(node)])].join(' ').trim();
  return new Map(status.nodes.map((node) => [node.id, newsOf(node)]));
}

/** What is new in `after`. With no `before`, that is what is under way. */
export function changeLines(before: Status | undefined, after: Status, now: number): string[] {
  const { done, total } = progressOf(after.nodes);
  const [old, news] = [before && nodeNews(before), nodeNews(after)];
  const moved = after.nodes.filter(({ id, state }) =>
    old ? state !== 'ready' && state !== 'planned' && old.get(id) !== news.get(id) : state === 'active',
  );
  // A wait is worded by the time that is left, so both are worded at the same moment.
  const told = before ? noticesOf(before, now) : [];
  const events = [
    ...(before?.state === after.state ? [] : [`${after.run} is ${after.state}, with ${done}/${total} done`]),
    ...moved.map(({ id, state }) => `${id}: ${news.get(id)}${state === 'done' ? ` (${done}/${total})` : ''}`),
    ...noticesOf(after, now).filter((notice) => !told.includes(notice)),
  ];
  const seen = new Set(before?.gates.map(({ id }) => id));
  const opened = after.gates.filter(({ id }) => !seen.has(id));
  return [...events.map((event) => `${clockText(now)} ${inline(event)}`), ...gatesLines(opened, PLAIN)];
}
