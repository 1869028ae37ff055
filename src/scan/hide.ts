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

/** What to hide even where it stands alone. A password that is short or an ordinary word would hide other text too. */
export function secretsAmong(values: string[]): Secrets {
  const alone = values.map((value) => value.replace(/^[^:/]*:(?!\/\/)/, ''));
  return new Map(alone.filter((value) => !/^(.{0,7}|[a-z]{8,15})$/.test(value)).map((value) => [value, NAME]));
}
