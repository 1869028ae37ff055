// Short labels for ids, in pictures that have no room for whole ones.
import stringWidth from 'string-width';
import { inline } from '../screen';

const KEPT_START = 3;

function sharedLength(one: string[], other: string[] = []): number {
  const first = one.findIndex((character, index) => character !== other[index]);
  return first < 0 ? one.length : first;
}

function fitting(characters: string[], room: number): string {
  const kept = characters.slice(0, room + 1);
  if (stringWidth(kept.join('')) <= room) return kept.join('');
  while (stringWidth(kept.join('')) >= room) kept.pop();
  return `${kept.join('')}…`;
}

/** `shared` is how much of its start another id has too. What follows that must show. */
function shortened(id: string[], shared: number, room: number): string {
  if (shared < room / 2 || stringWidth(id.join('')) <= room) return fitting(id, room);
  const rest = room - KEPT_START - 1;
  const isWordStart = (index: number): boolean => /[^\p{L}\p{N}]/u.test(id[index - 1] ?? '');
  const starts = [...id.keys()].filter((index) => index <= shared && shared - index < rest - 2 && isWordStart(index));
  const from =
    starts.find((index) => id.length - index <= rest) ?? starts.at(-1) ?? Math.min(shared - 2, id.length - rest);
  return fitting([...id.slice(0, KEPT_START), '…', ...id.slice(Math.max(from, KEPT_START))], room);
}

/** A label of at most `room` columns for each id. No two are alike. */
export function labelsOf(ids: string[], room: number): Map<string, string> {
  const sorted = ids.toSorted();
  const spelled = sorted.map((id) => [...inline(id)]);
  const taken = new Set<string>();
  return new Map(
    spelled.map((id, index) => {
      const shared = Math.max(sharedLength(id, spelled[index - 1]), sharedLength(id, spelled[index + 1]));
      const label = shortened(id, shared, room);
      let unique = label;
      for (let count = 2; taken.has(unique); count++) unique = `${fitting([...label], room - 4)}#${count}`;
      taken.add(unique);
      return [sorted[index]!, unique];
    }),
  );
}
