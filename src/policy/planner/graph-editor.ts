// Changes values in a graph's text, and keeps its comments, its order and the spelling of all that stays.
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, type Pair, parseDocument } from 'yaml';
import { Scalar, visit, YAMLMap, YAMLSeq } from 'yaml';
import { oneLine } from '../../text/excerpt';
import { isObject, type JsonObject, tryParseJson } from '../../text/json';

/** Lists that read best on one line. */
const INLINE = ['depends_on', 'assumed_order', 'resources'];

const pairIn = (map: YAMLMap, key: string): Pair | undefined =>
  map.items.find((pair) => String(pair.key) === key) ??
  map.items.find((pair) => String(pair.key).toLowerCase() === key);

function commentsIn(...values: unknown[]): string[] {
  const found: string[] = [];
  for (const value of values.filter(isNode)) {
    visit(value, { Node: (_, node) => void found.push(...[node.commentBefore, node.comment].flatMap((c) => c ?? [])) });
  }
  return found;
}

/** The comments of a value that goes. Each says what it was about, or it would be read as about what stays. */
function orphanedIn(value: unknown): string[] {
  const what = isScalar(value) ? oneLine(String(value.value)) : 'an item';
  return commentsIn(value).map((comment) => `${comment} (about ${what}, which was removed)`);
}

/** Comments whose value has gone move above its key. */
function rescue({ key }: Pair, comments: string[]): void {
  if (isNode(key) && comments.length > 0) key.commentBefore = [key.commentBefore ?? [], comments].flat().join('\n');
}

export class GraphEditor {
  readonly #document: Document;
  readonly #isJson: boolean;

  constructor(private readonly text: string) {
    // Every scalar stays text, as when a graph is loaded: `1.10` is not `1.1`.
    this.#document = parseDocument(text.replace(/\r\n?/g, '\n'), { schema: 'failsafe', uniqueKeys: false });
    this.#isJson = isObject(tryParseJson(text));
  }

  /** This parser is stricter than the loader's. A text that it refuses can't be edited. */
  get fault(): { line: number; column: number; message: string } | undefined {
    const [error] = this.#document.errors;
    const { line = 1, col = 1 } = error?.linePos?.[0] ?? {};
    return error && { line, column: col, message: error.message.split(' at line ')[0]! };
  }

  /** Sets keys of the mapping at `path`. A value that is a mapping is set key by key, and any other is replaced. */
  set(path: string[], values: JsonObject): void {
    const root = this.#document.contents as YAMLMap;
    this.#update(
      root,
      path.reduceRight((inner, key) => ({ [key]: inner }), values),
    );
  }

  toString(): string {
    const [, indent = '  '] = /^[^\s#].*\r?\n(?:\s*(?:#.*)?\n)*( +)[^\s#]/m.exec(this.text) ?? [];
    const layout = { indent: indent.length, flowCollectionPadding: false };
    const text = this.#isJson
      ? this.#document.toString({
          ...{ ...layout, collectionStyle: 'flow', lineWidth: 100, doubleQuotedAsJSON: true },
          ...{ defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'QUOTE_DOUBLE' },
        })
      : this.#document.toString({ ...layout, lineWidth: 0, blockQuote: true });
    return this.text.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
  }

  #update(map: YAMLMap, values: JsonObject): void {
    for (const [key, value] of Object.entries(values)) {
      if (value === null) continue;
      const pair = pairIn(map, key) ?? this.#add(map, key);
      this.#unshare(pair, !isObject(value));
      if (isObject(value)) {
        if (!isMap(pair.value)) this.#replace(pair, new YAMLMap());
        this.#update(pair.value as YAMLMap, value);
      } else if (Array.isArray(value)) {
        this.#updateList(pair, value);
        // Without the key, a merged mapping's value would show through.
        if (value.length === 0 && key !== 'required_checks' && !pairIn(map, '<<')) this.#remove(map, pair);
      } else {
        this.#replace(pair, this.#create(value));
      }
    }
  }

  /** Before the long text that ends a node, and the nodes that end a file. */
  #add(map: YAMLMap, key: string): Pair {
    const pair = this.#document.createPair(key, '');
    const anchor = key === 'assumed_order' ? map.items.indexOf(pairIn(map, 'depends_on')!) + 1 : 0;
    const last = pairIn(map, 'context_packet') ?? pairIn(map, 'nodes');
    map.items.splice(anchor || (last ? map.items.indexOf(last) : map.items.length), 0, pair);
    return pair;
  }

  #remove(map: YAMLMap, pair: Pair): void {
    if (commentsIn(pair.key, pair.value).length === 0) map.items.splice(map.items.indexOf(pair), 1);
  }

  #replace(pair: Pair, value: Node): void {
    if (isScalar(pair.value) && isScalar(value)) {
      Object.assign(value, { comment: pair.value.comment, commentBefore: pair.value.commentBefore });
    } else {
      rescue(pair, commentsIn(pair.value));
    }
    pair.value = value;
  }

  #updateList(pair: Pair, values: unknown[]): void {
    if (!isSeq(pair.value)) {
      const list = Object.assign(new YAMLSeq(), { flow: INLINE.includes(String(pair.key)) || values.length === 1 });
      // A single value stands for a list of one.
      if (isScalar(pair.value) && pair.value.value && !values.includes(pair.value.value)) list.items = [pair.value];
      if (list.items.length > 0) pair.value = list;
      else this.#replace(pair, list);
    }
    const list = pair.value as YAMLSeq;
    const plain = (item: unknown): string => JSON.stringify(isNode(item) ? item.toJS(this.#document) : item);
    const old = new Map(list.items.map((item) => [plain(item), item]));
    const items = values.map((value) => old.get(plain(value)) ?? this.#create(value));
    const kept = new Set<unknown>(items);
    rescue(pair, list.items.filter((item) => !kept.has(item)).flatMap(orphanedIn));
    list.items = items;
  }

  #create(value: unknown): Node {
    // Numbers, too, are text here.
    const text = JSON.parse(JSON.stringify(value), (_, one: unknown) =>
      typeof one === 'number' ? String(one) : one,
    ) as unknown;
    const node = this.#document.createNode(text, { aliasDuplicateObjects: false });
    visit(node, {
      Scalar(_, scalar) {
        // Unquoted, these would be read as blanks.
        if (/^(~|null)$/i.test(String(scalar.value))) scalar.type = Scalar.QUOTE_DOUBLE;
      },
    });
    return node;
  }

  /** A change must not reach other places through an anchor, so they and this pair each get a copy of their own. */
  #unshare(pair: Pair, withContents: boolean): void {
    if (isAlias(pair.value)) {
      rescue(pair, commentsIn(pair.value));
      pair.value = this.#copy(pair.value.resolve(this.#document)!);
    }
    if (!isNode(pair.value)) return;
    const anchored = new Set<unknown>();
    visit(pair.value, {
      Value(_, node) {
        if (node.anchor) anchored.add(node);
        return withContents ? undefined : visit.BREAK;
      },
    });
    if (anchored.size === 0) return;
    visit(this.#document, {
      Alias: (_, alias) => {
        const source = alias.resolve(this.#document);
        if (!source || !anchored.has(source)) return undefined;
        return Object.assign(this.#copy(source), { comment: alias.comment, commentBefore: alias.commentBefore });
      },
    });
  }

  #copy(source: Node): Node {
    const copy = source.clone() as Node;
    visit(copy, {
      Node: (_, node) => void Object.assign(node, { anchor: undefined, comment: null, commentBefore: null }),
    });
    return copy;
  }
}
