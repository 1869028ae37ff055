// Control characters other than tab and newline, and bidirectional overrides.
// eslint-disable-next-line no-control-regex
const CONTROLS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Escapes control characters, for a terminal. */
export const printable = (text: string): string =>
  text.replaceAll('\r\n', '\n').replace(CONTROLS, (control) => {
    const code = control.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16)}`;
  });

/** JSON with the same characters escaped. */
export const printableJson = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(
    CONTROLS,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

// GitHub notifies `@name`, and closes `#12` after "fixes", whatever is escaped. Only code is left alone.
const REFERENCES_OR_MARKS = /((?:(?<![\p{L}\p{N}])@\w|#\d)(?:[\w@#/.-]*\w)?)|[\\`*_[\]<>|~&!#$]/gu;

/** One line of Markdown that renders as the text itself, also in a table cell. */
export const markdownText = (text: string): string =>
  printable(text)
    .replace(/\s+/g, ' ')
    .trim()
    .replace(REFERENCES_OR_MARKS, (mark, reference?: string) => (reference ? `\`${reference}\`` : `\\${mark}`));

/** A Markdown code delimiter that is longer than any run of backticks in the text. */
export const backticksAround = (text: string, least: number): string =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/** Quotes a shell argument, if it needs quotes. */
export const shellWord = (text: string): string =>
  /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
