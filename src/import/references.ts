// Task ids in sentences: "T003, T005 and T009-T014".
import { idsOf, type Reference } from './plan';

/** Finds a plan's task ids in text. `pattern` matches one id. */
export class IdMatcher {
  /** Matches one or more ids, as a list or as ranges. */
  readonly list: string;
  readonly #range: RegExp;
  readonly #known: string[];
  readonly #byKey: Map<string, string>;

  constructor(pattern: string, tasks: { id: string }[]) {
    const to = String.raw` ?(?:[-–—~～]|\.{2,3}|…|to|through) ?`;
    const range = `${pattern}(?:${to}${pattern})?`;
    this.list = String.raw`${range}(?:(?: \([^()]{0,80}\))?(?: ?[,/+&、，] ?(?:and )?| and | )${range}){0,200}`;
    this.#range = new RegExp(`(${pattern})(?:${to}(${pattern}))?`, 'gi');
    this.#known = idsOf(tasks);
    this.#byKey = new Map(this.#known.toReversed().map((id) => [idKey(id), id]));
  }

  /** The ids in a text, spelled as their tasks spell them. An unknown one stays, so that it is reported. */
  in(text: string): string[] {
    return [...text.matchAll(this.#range)].flatMap(([, first = '', last = first]) => {
      const ends = [first, last].map((id) => this.#byKey.get(idKey(id)) ?? id);
      if (first === last) return ends.slice(1);
      const between = this.#known.filter((id) => compareIds(first, id) < 0 && compareIds(id, last) < 0);
      return [ends[0]!, ...between, ends[1]!];
    });
  }

  /** The ids in phrases like "depends on T003". */
  neededBy(text: string, line: number): Reference[] {
    const phrase = String.raw`\b(?:depend(?:s|ent)?(?: (?:up)?on)?|dependenc(?:y|ies)|deps?|requires|needs|blocked by|prerequisites?|after)|依赖于?|依存`;
    return this.#after(phrase, text).map((id) => ({ id, line }));
  }

  /** The ids in phrases like "blocks T005". */
  blockedBy(text: string): string[] {
    return this.#after(String.raw`\b(?:blocks|(?:required|needed) by|before)`, text);
  }

  #after(phrase: string, text: string): string[] {
    const stated = new RegExp(
      `(?<!(?:\\bnot|n['’]t|no longer) )(?:${phrase})[:：]? ?[[(]?(?:both |completion of )?(?:tasks? )?(${this.list})`,
      'gi',
    );
    const sentence = text.replace(/[*_`]/g, '').replace(/\s+/g, ' ');
    return [...sentence.matchAll(stated)].flatMap((match) => this.in(match[1]!));
  }
}

/** `T-01`, `t1` and `T001` are one id, and so are `Task 2` and `2`. */
const idKey = (id: string): string =>
  id
    .toLowerCase()
    .replace(/^\D+/, '')
    .replace(/^0+(?=\d)/, '');

const collator = new Intl.Collator('en', { numeric: true });
const compareIds = (a: string, b: string): number => collator.compare(idKey(a), idKey(b));
