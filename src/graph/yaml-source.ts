// YAML as plain values with their positions. Every scalar stays text (`1.10` is not `1.1`): only a schema knows
// what is meant to be a number.
import { type Event, EVENT_ID, getScalarValue, SCALAR_STYLE, type ScalarEvent } from 'js-yaml';
import { isObject } from '../text/json';
import { firstIndex } from './collections';
import { type KeyPath, type Problem, quote } from './problems';
import { eventsOf, MAX_BYTES, QUOTE_IT } from './yaml-events';

/** Added to each value's size, so that aliases of empty values also count toward the limit. */
const VALUE_SIZE = 16;

interface YamlValue {
  /** Text, a list, a mapping, or null for a blank. */
  plain: unknown;
  /** With aliases expanded. */
  size: number;
  children?: Map<string, Located>;
  aliased?: boolean;
}

type ValueEvent = Extract<Event, { anchorStart: number }>;

interface Located {
  offset: number;
  value: YamlValue;
}

const blank = (): YamlValue => ({ plain: null, size: VALUE_SIZE });

export class YamlSource {
  private readonly found = new Map<string, Problem>();
  /** Valid YAML that is unlikely to say what its writer meant. */
  readonly warnings: Problem[] = [];
  private readonly text: string;
  private lineStarts?: number[];
  /** The unread events, as a stack. */
  private readonly events: Event[];
  /** Where the latest value that is not a blank starts. */
  private offset = 0;
  private readonly anchors = new Map<string, YamlValue>();
  private aliasedSize = 0;
  private readonly root: YamlValue;
  /** False when the text is too broken for its value to be worth checking. */
  readonly readable: boolean;

  constructor(
    text: string,
    private readonly file: string,
  ) {
    this.text = text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
    const { events, faults } = eventsOf(this.text);
    this.events = events.reverse();
    for (const { offset, message } of faults) this.reportAt(offset, message);
    const [first, second] = this.documents();
    if (second) this.reportAt(second.offset, 'A second YAML document starts here. The file may hold only one.');
    this.root = first?.value ?? blank();
    this.readable = faults.length === 0 && !second && this.aliasedSize <= MAX_BYTES;
  }

  get value(): unknown {
    return this.root.plain;
  }

  /** In the order of the file. */
  get problems(): Problem[] {
    return [...this.found.values()].sort((a, b) => a.line - b.line || a.column - b.column);
  }

  /** The entries of a mapping in the order of the file, which an object loses for keys that are numbers. */
  entriesAt(path: KeyPath): [string, unknown][] {
    return [...(this.find(path).value?.children ?? [])].map(([key, { value }]) => [key, value.plain]);
  }

  /** Null when it is blank or absent. */
  valueAt(path: KeyPath): unknown {
    return this.find(path).value?.plain ?? null;
  }

  /** The line of the value's key or, if that is absent, of its nearest ancestor's. */
  lineAt(path: KeyPath): number {
    return this.locate(this.find(path).offset, '').line;
  }

  /** Whether an alias repeats this value elsewhere. */
  isAliased(path: KeyPath): boolean {
    return this.find(path).value?.aliased ?? false;
  }

  /** Located at the value or, if that is absent, at its nearest ancestor. */
  readonly report = (path: KeyPath, message: string): void => this.reportAt(this.find(path).offset, message);

  warn(path: KeyPath, message: string): void {
    this.warnings.push(this.locate(this.find(path).offset, message));
  }

  private locate(offset: number, message: string): Problem {
    const starts = (this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)]);
    const line = firstIndex(starts, (start) => start > offset) || 1;
    return { file: this.file, line, column: offset - starts[line - 1]! + 1, message };
  }

  private reportAt(offset: number, message: string): void {
    this.found.set(`${offset} ${message}`, this.locate(offset, message));
  }

  private find(path: KeyPath): { offset: number; value?: YamlValue } {
    let found = { offset: 0, value: this.root };
    for (const key of path.map(String)) {
      const { children } = found.value;
      const next = children?.get(key) ?? [...(children ?? [])].find(([name]) => name.toLowerCase() === key)?.[1];
      if (!next) return { offset: found.offset };
      found = next;
    }
    return found;
  }

  /** Skips empty documents. */
  private documents(): Located[] {
    const documents: Located[] = [];
    while (this.events.pop()) documents.push(...this.items());
    return documents.filter(({ value }) => value.plain !== null);
  }

  /** The values up to the end of the current document, list or mapping. In a mapping, keys and values alternate. */
  private items(paired = false): Located[] {
    const items: Located[] = [];
    for (let event = this.events.pop()!; event.type !== EVENT_ID.POP; event = this.events.pop()!) {
      items.push(this.read(event as ValueEvent, paired && items.length % 2 === 0));
    }
    return items;
  }

  private read(event: ValueEvent, isKey: boolean): Located {
    const anchor = event.anchorStart < 0 ? undefined : this.text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS)
      return { offset: event.anchorStart - 1, value: this.alias(anchor!, event.anchorStart - 1) };
    const offset = Math.max(this.offset, event.type === EVENT_ID.SCALAR ? event.valueStart : event.start);
    this.offset = offset;
    // YAML would drop the "!" of `! grep …`, and so turn a check into its opposite.
    const tag = event.tagStart < 0 ? undefined : this.text.slice(event.tagStart, event.tagEnd);
    if (tag && !/^!!(str|int|float|bool|seq|map)$/.test(tag))
      this.reportAt(event.tagStart, `YAML reads ${quote(tag)} as a tag. ${QUOTE_IT}`);
    let value: YamlValue;
    if (event.type === EVENT_ID.SCALAR) value = this.scalar(event, isKey);
    else value = event.type === EVENT_ID.MAPPING ? this.mapping(this.items(true)) : this.list(this.items());
    if (anchor !== undefined) this.anchors.set(anchor, value);
    return { offset, value };
  }

  private alias(anchor: string, offset: number): YamlValue {
    if (this.aliasedSize > MAX_BYTES) return blank();
    const value = this.anchors.get(anchor);
    if (!value) {
      const alias = quote(`*${anchor}`);
      this.reportAt(offset, `YAML reads ${alias} as an alias, but no such anchor precedes it. ${QUOTE_IT}`);
      return blank();
    }
    value.aliased = true;
    this.aliasedSize += value.size;
    if (this.aliasedSize > MAX_BYTES) this.reportAt(offset, 'Aliases expand to more than the limit of 10 MB.');
    return value;
  }

  private scalar(event: ScalarEvent, isKey: boolean): YamlValue {
    const text = getScalarValue(this.text, event);
    if (!isKey && event.style === SCALAR_STYLE.PLAIN) {
      if (/^(|~|null|Null|NULL)$/.test(text)) return blank();
      this.lintUnquoted(event);
    }
    return { plain: text, size: VALUE_SIZE + text.length };
  }

  private lintUnquoted({ valueStart, valueEnd }: ScalarEvent): void {
    const warn = (offset: number, message: string): void => void this.warnings.push(this.locate(offset, message));
    const written = this.text.slice(valueStart, valueEnd);
    const isInQuotes = / ["'][^"']*$/.test(written.slice(-200));
    const comment = isInQuotes ? /^ +(#\S*)/ : /^ +(#(?:\d+|[\da-f]{3}|[\da-f]{6}))\b/i;
    const lost = comment.exec(this.text.slice(valueEnd, valueEnd + 20))?.[1];
    if (lost) warn(valueEnd + 1, `YAML reads ${quote(lost)} and the rest of the line as a comment. ${QUOTE_IT}`);
    if (!written.includes('\n')) return;
    const item = written.search(/\n *- /);
    if (item >= 0) {
      const message = 'YAML reads this line as more of the text above, not as an item. Line up its dash, or use "|".';
      warn(valueStart + item + 1, message);
    } else if (/required_checks:\s*$/.test(this.text.slice(Math.max(0, valueStart - 60), valueStart))) {
      warn(valueStart, 'YAML joins these lines into one command. Start each check with "- ".');
    }
  }

  private list(items: Located[]): YamlValue {
    // In a list, a person means the home folder by it.
    for (const { offset, value } of items)
      if (value.plain === null && /^~(?![^\s,\]])/.test(this.text.slice(offset, offset + 2)))
        this.warnings.push(this.locate(offset, `YAML reads ~ as a blank, so this item is left out. ${QUOTE_IT}`));
    const children = items.filter(({ value }) => value.plain !== null);
    // A lone dash is a blank, not the deliberate `[]`.
    if (items.length > 0 && children.length === 0) return blank();
    return {
      plain: children.map(({ value }) => value.plain),
      size: children.reduce((sum, { value }) => sum + value.size, VALUE_SIZE),
      children: new Map(children.map((child, index) => [String(index), child])),
    };
  }

  private mapping(items: Located[]): YamlValue {
    const children = new Map<string, Located>();
    const own = new Set<string>();
    for (let at = 0; at < items.length; at += 2) {
      const { offset } = items[at]!;
      const key = items[at]!.value.plain;
      const { value } = items[at + 1]!;
      if (typeof key !== 'string') {
        this.reportAt(offset, `A key must be text. ${QUOTE_IT}`);
      } else if (key === '<<') {
        const merged = Array.isArray(value.plain) ? [...value.children!.values()].map((item) => item.value) : [value];
        if (!merged.every(({ plain }) => isObject(plain))) this.reportAt(offset, '"<<" merges only mappings.');
        else
          for (const [name, child] of merged.flatMap((item) => [...item.children!]))
            children.set(name, children.get(name) ?? child);
      } else if (own.has(key)) {
        const { line } = this.locate(children.get(key)!.offset, '');
        this.reportAt(offset, `Duplicate key ${quote(key)}: it is also on line ${line}. Rename or remove one.`);
      } else {
        own.add(key);
        children.set(key, { offset, value });
      }
    }
    return {
      plain: Object.fromEntries([...children].map(([key, { value }]) => [key, value.plain])),
      size: [...children].reduce((sum, [key, { value }]) => sum + key.length + value.size, VALUE_SIZE),
      children,
    };
  }
}
