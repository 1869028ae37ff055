// Hiding likely credentials in text that is stored or shown.
import type { Redact, Secrets } from '../text/redact';
import { credentialsIn, KEY_HEADER } from './credentials';

const NAME = 'CREDENTIAL';
export const HIDDEN = `[$${NAME}]`;

/** Hides what the rules recognise. Lines stay lines and JSON stays JSON. */
export const hideCredentials: Redact = (text) => {
  const parts = credentialsIn(text).flatMap((credential) => credential.parts);
  let [hidden, end] = ['', 0];
  for (const { at, value } of parts.sort((a, b) => a.at - b.at)) {
    if (at >= end) hidden += text.slice(end, at) + HIDDEN;
    end = Math.max(end, at + value.length);
  }
  return hidden + text.slice(end);
};

/** For text that is read a line at a time, in which no rule sees a private key whole. */
export function keyLineHider(): Redact {
  let inKey = false;
  return (line) => {
    const isBody = inKey && /^[+-]?\s*[A-Za-z0-9+/=]+\s*$/.test(line);
    // Fields such as `Proc-Type: …`, and an empty line, may come before the body.
    const isField = inKey && /^[+-]?\s*([\w-]+: .*)?$/.test(line);
    inKey = isBody || isField || (KEY_HEADER.test(line) && !line.includes('-----END'));
    return isBody ? HIDDEN : line;
  };
}

const PIECE = `${NAME}_PIECE`;
const PIECE_LENGTH = 8;
const MIN_SPLIT_LENGTH = 3 * PIECE_LENGTH;
/** Less than two pieces can be left on either side of one. The letter after a backslash belongs to that. */
const AROUND_PIECES = /(?<!\\)[\w+/-]{0,15}(?:\[\$CREDENTIAL_PIECE\][\w+/-]{0,15})+|\[\$CREDENTIAL_PIECE\]/g;

/** Not the first, which only tells the kind, nor any that could be a word. */
const piecesOf = (value: string): string[] =>
  (value.length < MIN_SPLIT_LENGTH ? [] : (value.match(new RegExp(`.{${PIECE_LENGTH}}`, 'g')) ?? []))
    .slice(1)
    .filter((piece) => /^[\w+/-]+$/.test(piece) && /.[A-Z\d]/.test(piece));

/**
 * What to hide even where it stands alone. A password that is short or an ordinary word would hide other text too. A long
 * value is also known by its pieces, since test runners shorten it, or colour a part of it.
 */
export function secretsAmong(values: string[]): Secrets {
  const alone = values.map((value) => value.replace(/^[^:/]*:(?!\/\/)/, ''));
  const whole = alone.filter((value) => !/^(.{0,7}|[a-z]{8,15})$/.test(value));
  return new Map([
    ...whole.map((value): [string, string] => [value, NAME]),
    ...whole.flatMap(piecesOf).map((piece): [string, string] => [piece, PIECE]),
  ]);
}

/** For text in which those secrets were replaced: hides what is left of a value around its pieces. */
export const hideAroundPieces: Redact = (text) =>
  text.includes(PIECE) ? text.replace(AROUND_PIECES, () => HIDDEN) : text;
