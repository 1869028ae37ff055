// Rules that the adapters share, for choosing among what a forge lists.
import type { PullRequest } from '../policy/pull/forge-facts';
import type { RequestChanges } from './forge';

export function openOrNewest(requests: PullRequest[]): PullRequest | undefined {
  const newestFirst = requests.toSorted((a, b) => b.number - a.number);
  return newestFirst.find(({ state }) => state === 'open') ?? newestFirst[0];
}

export const oldestFirst = <T extends { id: number }>(items: T[]): T[] => items.toSorted((a, b) => a.id - b.id);

export const latestOfEach = <T extends { id: number }>(items: T[], nameOf: (item: T) => string): T[] => [
  ...new Map(oldestFirst(items).map((item) => [nameOf(item), item])).values(),
];

/** For a forge that marks a draft by the start of its title. */
export interface DraftMark {
  written: string;
  read: RegExp;
}

export const markedTitle = (mark: DraftMark, title: string, draft: boolean): string =>
  draft ? mark.written + title.replace(mark.read, '') : title;

/** Undefined if the title stays, so that an edit which someone has just made to it stays too. */
export const changedTitle = (
  mark: DraftMark,
  request: PullRequest,
  { title, draft }: RequestChanges,
): string | undefined =>
  title === undefined && (draft ?? request.draft) === request.draft
    ? undefined
    : markedTitle(mark, title ?? request.title, draft ?? request.draft);

export const isEmpty = (fields: object): boolean => Object.values(fields).every((value) => value === undefined);
