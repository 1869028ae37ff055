// Comments on lines of a diff. They stay in the browser until they are sent as part of a text.
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { plural, shortList } from '../text/excerpt';
import { type LineComment, placeOf, withComments } from '../views/page/patch';
import { inline } from '../views/screen';
import { isSendKey } from './deeds';
import { type Shared, useShared } from './shared';

/** The comments on one node's change, and the commit or tree that is on screen. */
export interface Review {
  store: Shared<string>;
  shown?: string;
}

export const commentsIn = (stored: string): LineComment[] => JSON.parse(stored || '[]') as LineComment[];
export const keyOf = (comment: LineComment): string => `${placeOf(comment)} ${comment.line.text}`;

function change({ store }: Review, edit: (comments: LineComment[]) => LineComment[]): void {
  const comments = edit(commentsIn(store.value));
  store.set(comments.length > 0 ? JSON.stringify(comments) : '');
}

const remove = (review: Review, comment: LineComment): void =>
  change(review, (all) => all.filter((one) => keyOf(one) !== keyOf(comment)));

/** The comment whose box takes the focus when it is next drawn: it was just begun, or its line moved during typing. */
let focused: { key: string; start: number; end: number } | undefined;

export function beginComment(review: Review, comment: LineComment): void {
  if (commentsIn(review.store.value).some((one) => keyOf(one) === keyOf(comment))) return;
  focused = { key: keyOf(comment), start: 0, end: 0 };
  change(review, (all) => [...all, comment]);
}

export function CommentBox({ review, comment }: { review: Review; comment: LineComment }): JSX.Element {
  const key = keyOf(comment);
  const text = commentsIn(useShared(review.store)).find((one) => keyOf(one) === key)?.text ?? '';
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const field = box.current!;
    if (focused?.key === key) {
      field.focus();
      field.setSelectionRange(focused.start, focused.end);
      focused = undefined;
    }
    return () => {
      if (document.activeElement === field) focused = { key, start: field.selectionStart, end: field.selectionEnd };
    };
  }, [key]);
  const leave = (keep: boolean): void => {
    box.current?.closest('.noted-line, .file')?.querySelector<HTMLElement>('button, summary')?.focus();
    if (!keep) remove(review, comment);
  };
  return (
    <div class="comment">
      <textarea
        ref={box}
        rows={2}
        aria-label={`Comment on ${inline(placeOf(comment))}`}
        placeholder="What should change here?"
        value={text}
        onInput={({ currentTarget: { value } }) =>
          change(review, (all) => all.map((one) => (keyOf(one) === key ? { ...one, text: value } : one)))
        }
        onKeyDown={(event) => {
          if (event.key !== 'Escape' && !isSendKey(event)) return;
          // Enter would go on to press the line's number.
          event.preventDefault();
          leave(text.trim() !== '');
        }}
      />
      <button onClick={() => leave(false)}>Remove</button>
    </div>
  );
}

export interface Message {
  /** What is typed, with the comments. */
  text: string;
  /** For comments alone. A follow-up's first line is its title, and a place in a file makes a poor one. */
  heading?: string;
  clear: () => void;
  /** A list of the comments, for beside the field. */
  list: JSX.Element | null;
}

export function useMessage(draft: Shared<string>, review?: Review): Message {
  const typed = useShared(draft);
  const stored = useShared(review?.store ?? draft);
  const comments = review ? commentsIn(stored).filter(({ text }) => text.trim() !== '') : [];
  const files = [...new Set(comments.map(({ file }) => file))];
  const list = review && comments.length > 0 && (
    <ul class="comments" aria-label="Comments that go with it">
      {comments.map((comment) => (
        <li key={keyOf(comment)}>
          <span>
            <code>{inline(placeOf(comment))}</code> {comment.text}
          </span>
          <button
            onClick={({ currentTarget }) => {
              currentTarget.closest('.card')?.querySelector('textarea')?.focus();
              remove(review, comment);
            }}
          >
            Remove
          </button>
        </li>
      ))}
    </ul>
  );
  return {
    text: withComments(typed, comments, review?.shown),
    heading:
      typed.trim() || comments.length === 0
        ? undefined
        : `Address ${plural(comments.length, 'comment')} on ${shortList(files)}`,
    list: list || null,
    // What was typed while the request was under way has not been sent.
    clear() {
      if (draft.value === typed) draft.set('');
      if (review?.store.value === stored) review.store.set('');
    },
  };
}
