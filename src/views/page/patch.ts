// A patch as files of numbered lines, and comments on those lines as text for an agent.
import { parsePatch, type StructuredPatch } from 'diff';
import { backticksAround } from '../../text/escape';
import { head, paragraphs } from '../../text/excerpt';
import { shortCommit } from '../words';

export interface PatchLine {
  /** `note` is no line of the file, such as the start of a hunk. */
  kind: 'added' | 'removed' | 'same' | 'note';
  text: string;
  /** In the old file for a removed line, and otherwise in the new one. */
  number?: number;
}

export interface PatchFile {
  name: string;
  remarks: string[];
  lines: PatchLine[];
}

const KINDS: Record<string, PatchLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'same' };
const lineOf = (line: string): PatchLine => {
  const kind = KINDS[line.charAt(0)] ?? 'note';
  return { kind, text: (kind === 'note' ? line : line.slice(1)).replace(/\r$/, '') };
};
const pathOf = (name = ''): string => name.replace(/^[ab]\//, '');

/** Lines are shown without their endings, so such a change would look like none. */
function endingsRemark({ hunks }: StructuredPatch): string | false {
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const textsOf = (sign: string): string[] => lines.filter((line) => line[0] === sign).map((line) => line.slice(1));
  const removed = new Set(textsOf('-'));
  const other = (text: string): string => (text.endsWith('\r') ? text.slice(0, -1) : `${text}\r`);
  const changed = textsOf('+').find((text) => removed.has(other(text)) && !removed.has(text));
  return changed !== undefined && `line endings changed to ${changed.endsWith('\r') ? 'CRLF' : 'LF'}`;
}

function fileOf(patch: StructuredPatch): PatchFile {
  const { oldFileName, newFileName, isCreate, isDelete, isRename, isBinary, oldMode, newMode, hunks } = patch;
  const lines = hunks.flatMap(({ oldStart, newStart, lines }): PatchLine[] => {
    let [before, after] = [oldStart, newStart];
    const numbered = lines.map(lineOf).map((line) => {
      if (line.kind === 'note') return line;
      const number = line.kind === 'removed' ? before : after;
      if (line.kind !== 'added') before++;
      if (line.kind !== 'removed') after++;
      return { ...line, number };
    });
    return newStart > 1 ? [{ kind: 'note', text: '⋯' }, ...numbered] : numbered;
  });
  const remarks = [
    isCreate && 'new',
    isDelete && 'deleted',
    isRename && `moved from ${pathOf(oldFileName)}`,
    isBinary && 'binary',
    endingsRemark(patch),
    newMode && (oldMode ? `mode ${oldMode} to ${newMode}` : newMode !== '100644' && `mode ${newMode}`),
  ];
  return {
    name: pathOf(isDelete ? oldFileName : newFileName),
    remarks: remarks.filter((one) => typeof one === 'string'),
    lines,
  };
}

export function filesOf(diff: string): PatchFile[] {
  // Not `^`, which also matches after a carriage return inside a line.
  return diff
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .flatMap((part) => {
      try {
        return parsePatch(part).map(fileOf);
      } catch {
        // It was cut short, or hiding a credential changed its count of lines. It is shown all the same.
        const [first = '', ...rest] = part.trimEnd().split('\n');
        return { name: first.replace(/^.* "?b\//, ''), remarks: ['lines not numbered'], lines: rest.map(lineOf) };
      }
    });
}

export interface LineComment {
  commit: string;
  file: string;
  line: PatchLine;
  text: string;
}

export const placeOf = ({ file, line }: Pick<LineComment, 'file' | 'line'>): string =>
  `${file}:${line.number}${line.kind === 'removed' ? ' (removed)' : ''}`;

/** Each of a file's comments at its line, also if edits have moved that. One whose line is gone or ambiguous is left out. */
export function commentsByLine(comments: LineComment[], lines: PatchLine[]): Map<PatchLine, LineComment> {
  const placed = new Map<PatchLine, LineComment>();
  for (const comment of comments) {
    const alike = lines.filter(({ kind, text }) => kind === comment.line.kind && text === comment.line.text);
    const line = alike.length === 1 ? alike[0] : alike.find(({ number }) => number === comment.line.number);
    if (line && !placed.has(line)) placed.set(line, comment);
  }
  return placed;
}

const QUOTED_LENGTH = 200;

/** `shown` is the commit on screen. A comment on another says so, since its line may have moved. */
export function withComments(text: string, comments: LineComment[], shown?: string): string {
  const written = comments
    .filter((comment) => comment.text.trim() !== '')
    .toSorted((a, b) => a.file.localeCompare(b.file) || (a.line.number ?? 0) - (b.line.number ?? 0))
    .map((comment) => {
      const code = head(comment.line.text.trim(), QUOTED_LENGTH);
      const fence = backticksAround(code, 1);
      const quoted = code && `, ${fence}${fence.length > 1 ? ` ${code} ` : code}${fence}`;
      const when = comment.commit === shown ? '' : ` as of ${shortCommit(comment.commit)}`;
      return `At ${placeOf(comment)}${when}${quoted}:\n${comment.text.trim()}`;
    });
  return paragraphs(text.trim(), ...written);
}
