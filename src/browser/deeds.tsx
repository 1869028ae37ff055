// Doing something to a run, and saying what came of it.
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Deed, Done } from '../views/page/messages';
import { Prose } from '../views/page/prose';
import { runLink } from '../policy/pages';
import { ask, pathOf, refresh } from './server';
import { Shared, useShared } from './shared';

const SHOWN_MS = 6000;
const NO_ANSWER = 'The server did not answer, so this may or may not have been done. Your text is kept.';

const outcome = new Shared<{ text: string; failed: boolean; page: string } | undefined>(undefined);
// On any other page it would seem to be about that one.
addEventListener('hashchange', () => outcome.value?.page !== location.hash && outcome.set(undefined));

export function Outcome(): JSX.Element {
  const shown = useShared(outcome);
  useEffect(() => {
    // A failure or a warning stays until it is closed, or its page is left.
    const timer =
      shown && !shown.failed && !shown.text.includes('\n')
        ? setTimeout(() => outcome.set(undefined), SHOWN_MS)
        : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div role="status">
      {shown && (
        <div class={`outcome ${shown.failed ? 'failed' : 'done'}`}>
          <Prose text={shown.text} />
          <button onClick={() => outcome.set(undefined)}>Close</button>
        </div>
      )}
    </div>
  );
}

export interface Doer {
  isBusy: boolean;
  /** True if it took effect. */
  act: (deed: Deed) => Promise<boolean>;
}

export function useDoer(run: string): Doer {
  const [isBusy, setBusy] = useState(false);
  async function act(deed: Deed): Promise<boolean> {
    setBusy(true);
    outcome.set(undefined);
    const answer = await ask<Done>(pathOf('deed', { run }), { body: deed });
    setBusy(false);
    refresh();
    if (answer.kind !== 'value') {
      outcome.set({ text: answer.kind === 'error' ? answer.error : NO_ANSWER, failed: true, page: location.hash });
      return false;
    }
    if (answer.value.started) location.hash = runLink(answer.value.started);
    outcome.set({ text: answer.value.said, failed: false, page: location.hash });
    return true;
  }
  return { isBusy, act };
}

interface ButtonProps {
  onPress: () => unknown;
  /** Unlike a disabled button, it keeps the focus. */
  isOff?: boolean;
  look?: 'main' | 'danger';
  /** What to ask before it acts. */
  confirm?: string;
  children: ComponentChildren;
}

export function Button({ onPress, isOff, look, confirm, children }: ButtonProps): JSX.Element {
  const [isAsking, setAsking] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), [isAsking]);
  const press = (): void => void (isOff || (confirm ? setAsking(true) : onPress()));
  const close = (): void => dialog.current?.close();
  return (
    <>
      <button class={look} aria-disabled={isOff} onClick={press}>
        {children}
      </button>
      {isAsking && (
        <dialog ref={dialog} aria-label="Are you sure?" onClose={() => setAsking(false)}>
          <p>{confirm}</p>
          <div class="buttons">
            <button onClick={close}>Go back</button>
            <button
              class={look}
              onClick={() => {
                close();
                if (!isOff) onPress();
              }}
            >
              {children}
            </button>
          </div>
        </dialog>
      )}
    </>
  );
}

export const isSendKey = ({ key, ctrlKey, metaKey }: KeyboardEvent): boolean => key === 'Enter' && (ctrlKey || metaKey);

interface FieldProps {
  label: string;
  draft: Shared<string>;
  /** For Ctrl-Enter. */
  onSend?: () => unknown;
}

export const Field = ({ label, draft, onSend }: FieldProps): JSX.Element => (
  <label class="field">
    <span>{label}</span>
    <textarea
      rows={2}
      value={useShared(draft)}
      onInput={({ currentTarget }) => draft.set(currentTarget.value)}
      onKeyDown={(event) => isSendKey(event) && onSend?.()}
    />
  </label>
);
