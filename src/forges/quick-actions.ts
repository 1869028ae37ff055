// GitLab runs a line such as `/merge` in a description or a note as a command of the user who posts it.
// A backslash before the slash stops that, and Markdown does not show it outside code.

// No command's name has a slash in it, so a line that starts with a path such as `/usr/bin` is left as it is.
const COMMAND = /^(?=\\*\/[^ \t\n/]+(?:[ \t]|$))/gm;
const ESCAPED = /^\\(?=\\*\/[^ \t\n/]+(?:[ \t]|$))/gm;

/** What GitLab itself would remove is removed first, since that can bring a slash to the start of a line. */
export const inert = (text: string): string =>
  text.replaceAll('\0', '').replaceAll('\r', '').trim().replace(COMMAND, '\\');

/** Undoes `inert`, so that a text which is read and posted again stays the same. */
export const asWritten = (text: string): string => text.replace(ESCAPED, '');
