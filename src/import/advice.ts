// What a person should know or do before running an imported graph.
import { head, plural } from '../text/excerpt';
import { idList, isOpen, type ParsedPlan, uncheckedIn } from './plan';
import type { Proposals } from './toolchains';

/** An implementer and two reviewers. */
const CALLS_PER_NODE = 3;
const MANY_NODES = 20;

export function adviceOnSize({ tasks }: ParsedPlan, isGrouped: boolean): string[] {
  const open = tasks.filter(isOpen);
  const phases = new Set(open.map((task) => task.group ?? task)).size;
  if (open.length === 0) return ['Every task is done or cut, so there is nothing to run.'];
  if (isGrouped)
    return tasks.some((task) => task.group) ? [] : ['This plan has no phases or parents, so --group changes nothing.'];
  if (open.length < MANY_NODES || phases === open.length) return [];
  return [
    `${open.length} tasks cost about ${open.length * CALLS_PER_NODE} agent calls. --group phase makes ${plural(phases, 'node')} of them, for about ${phases * CALLS_PER_NODE}.`,
  ];
}

export function adviceOnChecks(plan: ParsedPlan, { checks, awaited }: Proposals, given: string[]): string[] {
  const unchecked = uncheckedIn(plan, [...given, ...checks]);
  if (unchecked.length > 0) {
    const ids = idList(unchecked, 5);
    return [
      `No check is known for ${ids}, so the graph cannot run yet. Import again with --check and the command that tests this project, as in --check 'npm test', or add it under verification.required_checks.`,
    ];
  }
  if (given.length === 0) {
    const proposed = checks.map((check) => `\`${head(check, 200)}\``).join(', ');
    return proposed ? [`Proposed as whole-tree checks (--check replaces them): ${proposed}`] : [];
  }
  return awaited.length > 0
    ? [`There is no ${awaited[0]} yet. If your checks fail without it, start with \`execgraph run --allow-red-base\`.`]
    : [];
}
