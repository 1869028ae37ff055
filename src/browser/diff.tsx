// A change, file by file, with findings and comments at their lines.
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { SettledFinding } from '../policy/account';
import { plural } from '../text/excerpt';
import { Finding } from '../views/page/evidence';
import type { ChangeView } from '../views/page/messages';
import { commentsByLine, filesOf, type LineComment, type PatchFile, type PatchLine } from '../views/page/patch';
import { inline } from '../views/screen';
import { shortCommit } from '../views/words';
import { CommentBox, commentsIn, keyOf, type Review } from './comments';
import { Banner } from './frame';
import { isAt, Lines } from './lines';
import type { Live } from './server';
import { useShared } from './shared';

const STRETCH = 100;
const FIRST_FILES = 300;
const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

function Counts({ lines }: { lines: PatchLine[] }): JSX.Element {
  const count = (wanted: PatchLine['kind']): number => lines.filter(({ kind }) => kind === wanted).length;
  return useMemo(
    () => (
      <span class="counts">
        <span class="done">+{count('added')}</span> <span class="failed">−{count('removed')}</span>
      </span>
    ),
    [lines],
  );
}

function moveFocus(event: KeyboardEvent): void {
  const buttons = STEPS[event.key]
    ? [...(event.currentTarget as Element).querySelectorAll<HTMLElement>('.line button')]
    : [];
  const at = buttons.indexOf(event.target as HTMLElement);
  if (at < 0) return;
  event.preventDefault();
  buttons[at + STEPS[event.key]!]?.focus();
}

interface FileProps {
  file: PatchFile;
  findings: SettledFinding[];
  comments: LineComment[];
  review: Review;
}

function File({ file: { name, remarks, lines }, findings, comments, review }: FileProps): JSX.Element {
  const stretches = useMemo(
    () =>
      Array.from({ length: Math.ceil(lines.length / STRETCH) }, (_, index) =>
        lines.slice(index * STRETCH, (index + 1) * STRETCH),
      ),
    [lines],
  );
  const first = lines.find(({ number }) => number !== undefined);
  const placed = useMemo(() => commentsByLine(comments, lines), [lines, comments.map(keyOf).join('\n')]);
  const placedKeys = new Set([...placed.values()].map(keyOf));
  return (
    <details class="file" open onKeyDown={moveFocus}>
      <summary>
        <span class="id">{inline(name)}</span> <span class="faint">{inline(remarks.join(', '))}</span>{' '}
        <Counts lines={lines} />
      </summary>
      {findings.map((finding) => !lines.some((line) => isAt(finding, line)) && <Finding finding={finding} />)}
      {comments
        .filter((comment) => !placedKeys.has(keyOf(comment)))
        .map((comment) => (
          <div key={keyOf(comment)}>
            <p class="hint">
              Line {comment.line.number} has changed or moved. It was <code>{inline(comment.line.text)}</code>
            </p>
            <CommentBox review={review} comment={comment} />
          </div>
        ))}
      {stretches.map((some) => (
        <Lines file={name} lines={some} first={first} findings={findings} comments={placed} review={review} />
      ))}
    </details>
  );
}

interface Props {
  live: Live<ChangeView | null>;
  findings: SettledFinding[];
  review: Review;
}

export function Diff({ live: { value: change, error }, findings, review }: Props): JSX.Element {
  const files = useMemo(() => filesOf(change?.diff ?? ''), [change?.diff]);
  const lines = useMemo(() => files.flatMap((file) => file.lines), [files]);
  const [most, setMost] = useState(FIRST_FILES);
  const comments = commentsIn(useShared(review.store));
  // A finding that was fixed cites a line of an earlier commit.
  const standing = findings.filter(({ fate }) => fate !== 'fixed');
  return (
    <section aria-label="The change">
      <h2>Change</h2>
      {error && <Banner text={error} />}
      {files.length === 0 && !error && (
        <p class="faint">{change === undefined ? 'Loading…' : 'There is no change so far.'}</p>
      )}
      {change && files.length > 0 && (
        <p class="faint">
          <code>{shortCommit(change.to)}</code> {change.landed ? 'has landed' : 'has not landed'} ·{' '}
          {plural(files.length, 'file')} <Counts lines={lines} /> · Press a line's number to comment on it.
        </p>
      )}
      {change?.redacted && (
        <Banner text="Likely credentials in this change are hidden here. The commit still holds them." />
      )}
      {change?.truncated && (
        <Banner
          text={`The change is too long, and is cut short here. \`git diff ${change.from} ${change.to}\` has all of it.`}
        />
      )}
      {files.slice(0, most).map((file) => (
        <File
          key={file.name + file.remarks.join()}
          file={file}
          review={review}
          findings={standing.filter((one) => one.file?.replace(/^\.\//, '') === file.name)}
          comments={comments.filter((one) => one.file === file.name)}
        />
      ))}
      {files.length > most && (
        <button onClick={() => setMost(most + FIRST_FILES)}>Show more of the {files.length} files</button>
      )}
    </section>
  );
}
