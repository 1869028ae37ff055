import type { GraphNode } from './model';

/** The texts that `init` leaves for its user to replace. */
export const PLACEHOLDERS = {
  firstGoal: 'Replace this with what is true once the first task is done.',
  acceptance: 'Replace this with a condition for the reviewer to judge.',
  nextGoal: 'Replace this with the goal of the next task, or remove the node.',
};

const isPlaceholder = (text: string): boolean => Object.values(PLACEHOLDERS).includes(text.trim());

/** The keys of a node that still hold one. */
export const placeholderKeys = ({ goalCondition, acceptance }: GraphNode): string[] => [
  ...(isPlaceholder(goalCondition) ? ['goal_condition'] : []),
  ...(acceptance.some(isPlaceholder) ? ['acceptance'] : []),
];
