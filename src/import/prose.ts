// Extracts titles, states and labelled values from a plan's prose.
import { head, oneLine } from '../text/excerpt';

/** One line without the marks of bold, struck or code text. Globs keep their stars. */
export const plainText = (text: string): string =>
  oneLine(text.replace(/`([^`]*)`|(?<![/*])\*\*(?![/*])|~~/g, (_, code?: string) => code ?? ''));

const MARK = String.raw`(?:[✅✓✔☑]\ufe0f?(?: ?(?:DONE|COMPLETED?)\b)?|[[(](?:done|completed?)[\])])`;
/** A mark means done only at the start or end of a task: not in "Show ✓ beside each file". */
const PROGRESS = new RegExp(
  String.raw`(?<=^\P{L}{0,8}|\d[:.)*]{0,3} |\] )${MARK}|${MARK}(?= [-–—] |\P{L}{0,30}(?:\([^()]{0,80}\)\P{L}{0,4})?$)`,
  'giu',
);
const DROPPED = "(?:deferred|skipped|cancell?ed|dropped|won['’]?t[- ]?(?:fix|do))";
/** The word must be alone or followed by a reason: "(deferred loading)" and "(cancelled, paid)" are not cut. */
const CUT = new RegExp(
  String.raw`^(?:\[[^\]]{1,30}\] )*~~|[[(]${DROPPED}(?:[\]):]| (?:[-–—]|(?:to|until|because|for now)\b))| [-–—] \**${DROPPED}\**\)?\.?$`,
  'i',
);

export const saysDone = (text: string): boolean => text.search(PROGRESS) >= 0;
export const saysCut = (text: string): boolean => CUT.test(text);
export const withoutProgress = (text: string): string => oneLine(text.replace(PROGRESS, ''));

/** The first sentence, short enough for a commit's subject. */
export function titleOf(text: string): string {
  const [sentence = ''] = plainText(head(text, 400)).split(/(?<!\be\.g|\bi\.e)\. |。/);
  const whole = sentence.replace(/[.:]$/, '');
  const title = whole.length <= 72 ? whole : whole.replace(/(?<=.{20}) \(.*/, '');
  return title.length <= 72 ? title : `${title.slice(0, 71).replace(/[ ,;:(]+\S{0,20}$|[\ud800-\udbff]$/, '')}…`;
}

/** Words for an id, in any script. */
export function slug(text: string, limit = 5): string {
  const start = head(text, 200).toLowerCase();
  const words = start.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  return [...words.slice(0, limit).join('-')].slice(0, 40).join('').replace(/-$/, '');
}

/** The parts of a line such as `**Goal:** value`. */
export function labelled(line: string): { label: string; value: string } | undefined {
  const match = /^(?:[-*+] )?[*_]{0,2}([^:：*_`\n]{1,40})[*_]{0,2} ?[:：](?:\*\*|__)?([^]*)$/.exec(line.trim());
  return match ? { label: match[1]!.trim(), value: match[2]!.trim() } : undefined;
}

/** The value in such a line, where `label` matches the whole label. */
export function labelValue(line: string, label: RegExp): string | undefined {
  const found = labelled(line);
  return found && label.exec(found.label)?.[0] === found.label ? found.value : undefined;
}

/** Judged by its commonest words. Too few words to tell count as English, unless they are in another script. */
export function isEnglish(text: string): boolean {
  const prose = text.replace(/`[^`\n]*`/g, '');
  const count = (pattern: RegExp): number => prose.match(pattern)?.length ?? 0;
  const common = count(/\b(?:the|to|of|is|and|for|with|from|that|it|add|create|update)\b/gi);
  const other = count(/\b[a-z]{2,}\b/gi) + count(/[^\P{L}a-z]/giu);
  return common * 25 >= other || (other < 25 && !/[^\P{L}a-z]/iu.test(prose));
}

/** The values of each such label: the rest of its line, and the list or the lines that continue it. */
export function labelValues(text: string, label: RegExp): string[] {
  const values: string[] = [];
  let open: { indent: number; isItem: boolean } | undefined;
  for (const line of text.split('\n')) {
    const indent = line.search(/\S/);
    const item = /^(?:[-*+]|\d+[.)]) +(.*)/.exec(line.trim())?.[1];
    const value = labelValue(line, label);
    if (value !== undefined) {
      open = { indent, isItem: item !== undefined };
      values.push(value);
    } else if (!open || indent < 0) {
      if (values.at(-1)) open = undefined;
    } else if (item !== undefined && (indent > open.indent || !open.isItem)) values.push(item);
    else if (item === undefined && !/^(\*\*|#|```|[A-Z][\w ]{0,30}:)/.test(line.trim()))
      values.push(`${values.pop()} ${line}`);
    else open = undefined;
  }
  return values.map(oneLine).filter(Boolean);
}

const STATUS =
  /^(?:[-*+] )?\*{0,2}status\*{0,2}:\W{0,8}(?:done|completed?|pending|to ?do|open|in.progress|not started)\b.*\n?/gim;
/** From the first code fence on, such a line may be code. */
const BEFORE_CODE = /^[^]*?(?=```|$)/;

export const hasDoneStatus = (text: string): boolean =>
  (BEFORE_CODE.exec(text)![0].match(STATUS) ?? []).some((line) => /^[^:]*:\W*(?:done|complete)/i.test(line));
export const withoutStatus = (text: string): string => text.replace(BEFORE_CODE, (prose) => prose.replace(STATUS, ''));

const ACCEPTANCE = /AC|acceptance(?: criteria| criterion)?|done when|definition of done|success criteria/i;

export const acceptanceIn = (text: string): string[] => labelValues(text, ACCEPTANCE);

/** The items of a text that is a list and nothing else, or the text as one item. */
export function listItems(text: string): string[] {
  const [before = '', ...items] = text.split(/^(?:[-*+]|\d+[.)]) +(?:\[[ xX]\] +)?/m);
  return (before.trim() ? [text] : items).map((item) => item.trim()).filter(Boolean);
}

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** Rewrites `## Acceptance` as `Acceptance:`. */
export const headingsAsLabels = (text: string): string => text.replace(/^#+ (.*[^:\n])$/gm, '$1:');

/** What follows a task's id, without the `**` that closes bold text opened before the id. */
export function textAfter(prefix: RegExp, text: string): string {
  const [matched = ''] = prefix.exec(text) ?? [];
  const rest = text.slice(matched.length);
  return matched.split('**').length % 2 === 0 ? rest.replace('**', '') : rest;
}
