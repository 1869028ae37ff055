// Secretlint's recommended rules. They are called directly: its own runner is asynchronous, and redacting is not.

/** What a rule found. `start` is where its match starts, which may be before the value. */
export interface RuleMatch {
  /** Such as "GitHub Token". */
  what: string;
  start: number;
  value: string;
}

type Props = Record<string, string>;
type Messages = Record<string, { en(props: Props): string }>;

interface Message {
  id: string;
  what: string;
  props: Props;
}

interface Scanner {
  file(source: { content: string; filePath: string }): void;
}

/** The part of secretlint's interface that these rules use. */
interface Rule {
  meta: { id: string };
  create(
    context: {
      createTranslator(messages: Messages): (id: string, props: Props) => Message;
      report(found: { message: Message; range: [number, number] }): void;
    },
    options: object,
  ): Scanner;
}

/** One reads files from the disk, and the other misses EC and Ed25519 keys. `privateKeys` covers both. */
const REPLACED = /-rule-(gcp|privatekey)$/;
/** It obeys a `secretlint-disable` comment, which an agent could write. */
const FILTER = /-rule-filter-/;
const NOT_A_CREDENTIAL = 'AWSAccountID';

/** A message reads "found <kind>: <value>". It is made from blanks, so that it can't hold the value. */
function kindOf(messages: Messages, id: string, props: Props): string {
  const blanks = Object.fromEntries(Object.keys(props).map((name) => [name, '']));
  return messages[id]?.en(blanks).replace(/^found |\s*[(:].*/gis, '') ?? id;
}

let scanners: Scanner[] | undefined;
let reported: { message: Message; range: [number, number] }[] = [];

function load(): Scanner[] {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- most commands never need the rules
  const { rules } = require('@secretlint/secretlint-rule-preset-recommend') as { rules: Rule[] };
  const context: Parameters<Rule['create']>[0] = {
    createTranslator: (messages) => (id, props) => ({ id, props, what: kindOf(messages, id, props) }),
    report: (found) => reported.push(found),
  };
  return rules
    .filter(({ meta }) => !FILTER.test(meta.id) && !REPLACED.test(meta.id))
    .map((rule) => rule.create(context, { enableIDScanRule: true }));
}

export function ruleMatches(content: string, filePath: string): RuleMatch[] {
  reported = [];
  for (const scanner of (scanners ??= load())) scanner.file({ content, filePath });
  return reported
    .filter(({ message }) => message.id !== NOT_A_CREDENTIAL)
    .map(({ message: { what, props }, range: [start, end] }) => {
      // Some ranges have the value's length but the match's start, so the message is the better source.
      const value = Object.values(props).find((one) => one.length === end - start) ?? content.slice(start, end);
      return { what, start, value };
    });
}
