// A stretch of a file's lines in a diff. It is coloured only once it comes into view, and redrawn only if it changes.
import type { ComponentChild, JSX } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import type { SettledFinding } from '../policy/account';
import { printable } from '../text/escape';
import { Finding } from '../views/page/evidence';
import type { LineComment, PatchLine } from '../views/page/patch';
import { beginComment, CommentBox, keyOf, type Review } from './comments';
import { highlighted } from './highlight';
import { useInView } from './in-view';

/** In pixels. */
const LINE_HEIGHT = 20;
const NEAR = 1500;
const SIGNS = { added: '+', removed: '−', same: ' ', note: ' ' };

export const isAt = ({ line }: SettledFinding, { kind, number }: PatchLine): boolean =>
  line !== undefined && kind !== 'removed' && number === line;

interface Props {
  file: string;
  lines: PatchLine[];
  /** The line that Tab stops at. The arrow keys reach the others. */
  first?: PatchLine;
  findings: SettledFinding[];
  comments: Map<PatchLine, LineComment>;
  review: Review;
}

/** The old and the new side are each whole code, and their mixture is not. */
function colouredLines(file: string, lines: PatchLine[]): Map<PatchLine, ComponentChild> {
  return new Map(
    ['added', 'removed'].flatMap((without) => {
      const side = lines.filter(({ kind }) => kind !== without && kind !== 'note');
      const coloured = highlighted(
        file,
        side.map(({ text }) => printable(text)),
      );
      return side.map((line, index) => [line, coloured[index]] as const);
    }),
  );
}

export function Lines({ file, lines, first, findings, comments, review }: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  // Rows stay once they are drawn, since one may have the focus.
  const wasNear = useRef(false);
  const isInView = useInView(box, NEAR);
  const isNear = (wasNear.current ||= isInView);
  const isNoted = (line: PatchLine): boolean => comments.has(line) || findings.some((one) => isAt(one, line));
  const noted = lines
    .filter(isNoted)
    .map(({ kind, number }) => kind + number)
    .join();
  const coloured = useMemo(() => (isNear ? colouredLines(file, lines) : undefined), [lines, isNear]);

  const rows = useMemo(() => {
    // Far from view it is one text, which costs little and which the browser's search still finds.
    if (!isNear && !noted)
      return <div class="far">{printable(lines.map(({ kind, text }) => SIGNS[kind] + text).join('\n'))}</div>;
    return lines.map((line) => {
      const { kind, number, text } = line;
      const comment = comments.get(line);
      return (
        <div class="noted-line">
          <div class={`line ${kind}`}>
            {number === undefined ? (
              <span />
            ) : (
              <button
                tabindex={line === first ? 0 : -1}
                aria-label={`Comment on ${kind === 'same' ? '' : `${kind} `}line ${number}`}
                onClick={() => beginComment(review, comment ?? { commit: review.shown ?? '', file, line, text: '' })}
              >
                {number}
              </button>
            )}
            <code data-sign={SIGNS[kind]}>{coloured?.get(line) ?? printable(text)}</code>
          </div>
          {findings.map((finding) => isAt(finding, line) && <Finding finding={finding} isAtLine />)}
          {comment && <CommentBox key={keyOf(comment)} review={review} comment={comment} />}
        </div>
      );
    });
  }, [lines, isNear, coloured, noted, review.shown, JSON.stringify(findings)]);
  return (
    <div
      ref={box}
      class={isNear ? 'lines' : 'lines distant'}
      style={{ containIntrinsicHeight: `auto ${lines.length * LINE_HEIGHT}px` }}
    >
      {rows}
    </div>
  );
}
