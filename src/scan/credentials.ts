// Where a text holds a likely credential.
import { type RuleMatch, ruleMatches } from './rules';

export interface Credential {
  /** Its kind. This alone may be shown. */
  what: string;
  start: number;
  /** What must be hidden, in order. A private key has a part for each line. */
  parts: { at: number; value: string }[];
}

/** No credential spans more characters. */
export const LONGEST_CREDENTIAL = 16_000;

export const KEY_HEADER = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;
const KEY = new RegExp(`(${KEY_HEADER.source})((?:(?!-----)[^]){0,15000})(?=(-{5,6}END)?)`, 'g');
/** Keys are wrapped at 64 characters or more. A leading `+` is left, since it may be a diff's. */
const BASE64 = /[A-Za-z0-9/][A-Za-z0-9+/=]{3,}/g;
const KEY_LINE = 60;
/** Room for the fields that come before the body of an encrypted or PGP key. */
const KEY_FIELDS = 300;

function privateKeys(text: string): Credential[] {
  return [...text.matchAll(KEY)].flatMap(({ 1: header = '', 2: body = '', 3: footer, index: start }) => {
    const words = [...body.matchAll(BASE64)];
    const first = words.findIndex(([word]) => word.length >= KEY_LINE);
    if ((words[first]?.index ?? Infinity) > KEY_FIELDS) return [];
    const last = words.findLastIndex(([word]) => word.length >= KEY_LINE) + (footer ? 1 : 0);
    const parts = words
      .filter(([word], place) => word.length >= KEY_LINE || (place === last && place > first))
      .map(({ 0: value, index }) => ({ at: start + header.length + index, value }));
    return [{ what: 'private key', start, parts }];
  });
}

const PLACEHOLDER = /:(pass|passwd|password|secret|x{3,}|\*+|<[^>]*>)$/i;

/** Some rules match a whole URL or the rest of a line, of which only a part is secret. */
function narrowed(text: string, { what, start, value: matched }: RuleMatch): Credential[] {
  const login = /:\/\/([^:/]*:[^@]*)@/.exec(matched)?.[1];
  // A quote ends a URL, so this is a host and port that some later `@` made look like a login.
  if (login?.includes('"') || PLACEHOLDER.test(login ?? '')) return [];
  const value = login ?? /[^\s"'\\]+/.exec(matched)?.[0];
  if (value === undefined || /^\[?\$/.test(value)) return [];
  return [{ what, start, parts: [{ at: Math.max(start, text.indexOf(value, start)), value }] }];
}

/** SQLAlchemy names a driver after the database, which the rules don't expect. */
const WITH_DRIVER = /\b(postgres|postgresql|mysql)\+\w{1,20}(?=:\/\/)/g;
// eslint-disable-next-line no-control-regex
const ESCAPES = /(?:\x1b|\\u001b)\[[\d;]{0,20}m|\\{1,8}[nrt"]/g;

/** In the order of the text. With no `path`, the rules for particular files apply too. */
export function credentialsIn(original: string, path = '.npmrc'): Credential[] {
  // A token after `\n` in a string, or after a colour code, would seem to be the end of a longer word.
  const text = original
    .replace(ESCAPES, (escape) => ' '.repeat(escape.length))
    .replace(WITH_DRIVER, (whole, database: string) => database.padStart(whole.length));
  const matches = ruleMatches(text, path).flatMap((match) => narrowed(text, match));
  // Two rules may know the same token.
  const distinct = new Map(matches.map((match) => [match.parts[0]?.at, match]));
  return [...distinct.values(), ...privateKeys(text)].sort((a, b) => a.start - b.start);
}

/** Loads the rules and compiles their patterns, which V8 does on their second use. */
export function warmRules(): void {
  for (let use = 0; use < 2; use++) credentialsIn('x'.repeat(200));
}
