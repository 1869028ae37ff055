// YAML as plain values that remember their places. Every scalar stays text (`1.10` is not `1.1`): only a schema knows
// what is meant to be a number.
import { Composer, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, Parser } from 'yaml';
import type { CST, ParsedNode, Scalar, YAMLError, YAMLMap, YAMLSeq } from 'yaml';
import { quote, type KeyPath, type Problem } from './problems';

export const MAX_BYTES = 10 * 1024 * 1024;
const MAX_DEPTH = 50;
const MAX_TOKENS = 4_000_000;
/** What a value counts for beyond its text, so that repeating empty ones is bounded too. */
const VALUE_SIZE = 16;

const QUOTE_IT = 'If it is meant as text, put it in quotes.';

export type Mapping = Record<string, unknown>;

export const isMapping = (value: unknown): value is Mapping =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

interface Value {
  /** Text, a list, a mapping, or null for a blank. */
  plain: unknown;
  /** How large it is with its aliases written out. */
  size: number;
  children?: Map<string, { offset: number; value: Value }>;
  aliased?: boolean;
}

const blank = (): Value => ({ plain: null, size: VALUE_SIZE });

function explain({ code, message }: YAMLError): string {
  if (code === 'TAB_AS_INDENT') return 'A tab indents this line. YAML needs spaces.';
  if (code === 'BLOCK_AS_IMPLICIT_KEY')
    return 'Text that holds ": " needs quotes; or the next line is indented too far.';
  if (code === 'MULTILINE_IMPLICIT_KEY') return 'Expected "key: value" here. A title or a note needs a # before it.';
  if (code === 'BAD_DQ_ESCAPE') return `${message}. Backslashes need single quotes.`;
  if (code === 'BAD_SCALAR_START') return `${message}. ${QUOTE_IT}`;
  return `This is not valid YAML. ${message}.`;
}

export class YamlSource {
  private readonly found = new Map<string, Problem>();
  private readonly lines = new LineCounter();
  private readonly anchors = new Map<string, Value>();
  private repeated = 0;
  private readonly root: Value;
  /** False when the text is too broken for its value to be worth checking. */
  readonly readable: boolean;

  constructor(
    text: string,
    private readonly file: string,
  ) {
    const contents = this.parse(text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'));
    this.readable = this.found.size === 0;
    this.root = this.readable ? this.read(contents) : blank();
    this.readable &&= this.repeated <= MAX_BYTES;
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

  /** Whether an alias repeats this value elsewhere. */
  isAliased(path: KeyPath): boolean {
    return this.find(path).value?.aliased ?? false;
  }

  /** Placed at the value, or at the nearest one around it that is written. */
  problemAt(path: KeyPath, message: string): Problem {
    return this.placed(this.find(path).offset, message);
  }

  readonly report = (path: KeyPath, message: string): void => this.reportAt(this.find(path).offset, message);

  private placed(offset: number, message: string): Problem {
    const { line, col } = this.lines.linePos(offset);
    return { file: this.file, line, column: col, message };
  }

  private reportAt(offset: number, message: string): void {
    this.found.set(`${offset} ${message}`, this.placed(offset, message));
  }

  private find(path: KeyPath): { offset: number; value?: Value } {
    let place = { offset: 0, value: this.root };
    for (const key of path.map(String)) {
      const { children } = place.value;
      const next = children?.get(key) ?? [...(children ?? [])].find(([name]) => name.toLowerCase() === key)?.[1];
      if (!next) return { offset: place.offset };
      place = next;
    }
    return place;
  }

  /** Token by token, to stop at a limit before the stack or the heap does. */
  private parse(text: string): ParsedNode | null {
    this.lines.addNewLine(0);
    const refuse = (offset: number, message: string): null => (this.reportAt(offset, message), null);
    if (text.length > MAX_BYTES) return refuse(0, 'The file is larger than the limit of 10 MB.');
    const parser = new Parser(this.lines.addNewLine);
    const tokens: CST.Token[] = [];
    let count = 0;
    for (const lexeme of new Lexer().lex(text)) {
      tokens.push(...parser.next(lexeme));
      if (parser.stack.length > MAX_DEPTH) return refuse(parser.offset, `This nests deeper than ${MAX_DEPTH} levels.`);
      if (++count > MAX_TOKENS) return refuse(parser.offset, 'The file has more than 4 million YAML tokens.');
      // Past a stray token the parser reports every later one too.
      if (tokens.at(-1)?.type === 'error') break;
    }
    // The library's own check for repeated keys takes quadratic time.
    const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, merge: false });
    const documents = [...composer.compose([...tokens, ...parser.end()], true, text.length)];
    const errors = documents.flatMap((document) => document.errors);
    const firstOnLine = new Map(errors.toReversed().map((error) => [this.lines.linePos(error.pos[0]).line, error]));
    for (const error of firstOnLine.values()) this.reportAt(error.pos[0], explain(error));
    const [first, second] = documents.filter(({ contents }) => contents && !(isScalar(contents) && !contents.source));
    if (second) return refuse(second.range[0], 'A second YAML document starts here. The file may hold only one.');
    return first?.contents ?? null;
  }

  private read(node: ParsedNode | null): Value {
    if (!node) return blank();
    if (isAlias(node)) return this.repeat(node.source, node.range[0]);
    // YAML would drop the "!" of `! grep …`, and so turn a check into its opposite.
    if (node.tag?.startsWith('!')) this.reportAt(node.range[0], `YAML reads "${node.tag}" as a tag. ${QUOTE_IT}`);
    const value = isMap(node) ? this.mapping(node) : isSeq(node) ? this.list(node) : this.scalar(node);
    if (node.anchor) this.anchors.set(node.anchor, value);
    return value;
  }

  private repeat(anchor: string, offset: number): Value {
    if (this.repeated > MAX_BYTES) return blank();
    const value = this.anchors.get(anchor);
    if (!value) {
      this.reportAt(
        offset,
        `YAML reads ${quote(`*${anchor}`)} as an alias, but no such anchor precedes it. ${QUOTE_IT}`,
      );
      return blank();
    }
    value.aliased = true;
    this.repeated += value.size;
    if (this.repeated > MAX_BYTES) this.reportAt(offset, 'Aliases expand to more than the limit of 10 MB.');
    return value;
  }

  private scalar({ source, type }: Scalar.Parsed): Value {
    if (type === 'PLAIN' && /^(|~|null|Null|NULL)$/.test(source)) return blank();
    return { plain: source, size: VALUE_SIZE + source.length };
  }

  private list({ items }: YAMLSeq.Parsed): Value {
    const children = items
      .map((item) => ({ offset: item.range?.[0] ?? 0, value: this.read(item) }))
      .filter(({ value }) => value.plain !== null);
    // A lone dash is a blank, not the deliberate `[]`.
    if (items.length > 0 && children.length === 0) return blank();
    return {
      plain: children.map(({ value }) => value.plain),
      size: children.reduce((sum, { value }) => sum + value.size, VALUE_SIZE),
      children: new Map(children.map((child, index) => [String(index), child])),
    };
  }

  private mapping({ items, range }: YAMLMap.Parsed): Value {
    const children: Value['children'] = new Map();
    const own = new Set<string>();
    for (const pair of items) {
      const offset = pair.key?.range[0] ?? range[0];
      const written = this.read(pair.key).plain;
      const key = isScalar(pair.key) ? pair.key.source : written;
      const value = this.read(pair.value);
      if (typeof key !== 'string') {
        this.reportAt(offset, `A key must be text. ${QUOTE_IT}`);
      } else if (key === '<<') {
        const merged = Array.isArray(value.plain) ? [...value.children!.values()].map((item) => item.value) : [value];
        if (!merged.every(({ plain }) => isMapping(plain))) this.reportAt(offset, '"<<" merges only mappings.');
        else
          for (const [name, child] of merged.flatMap((item) => [...item.children!]))
            children.set(name, children.get(name) ?? child);
      } else if (own.has(key)) {
        const { line } = this.lines.linePos(children.get(key)!.offset);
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
