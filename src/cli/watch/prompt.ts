// The terminal's part in the live view: raw keys, line editing and redrawing in place.
import { PassThrough } from 'node:stream';
import { createPrompt, useEffect, useKeypress, useState } from '@inquirer/core';
import type { Key } from '../../views/dialog';
import type { Frame } from '../../views/live';

export interface Prompt {
  draw(frame: Frame): void;
  /** Replaces the line being edited. */
  setLine(text: string): void;
  /** Erases the frame and gives the terminal back. */
  close(): Promise<void>;
}

export interface Listeners {
  /** Absent where keys are not read. */
  onKey?: (key: Key) => void;
  /** Ctrl-C or Ctrl-D. */
  onLeave: () => void;
}

export function openPrompt({ onKey, onLeave }: Listeners): Prompt {
  let redraw: (view: string) => void;
  let setLine: Prompt['setLine'];
  const closing = new AbortController();
  const ask = createPrompt<void, object>(() => {
    // Kept as text, so that a frame which has not changed is not drawn again.
    const [view, setView] = useState('');
    redraw = setView;
    useEffect((readline) => {
      readline.on('close', () => closing.signal.aborted || onLeave());
      setLine = (text) => {
        if (readline.line === text) return;
        readline.clearLine(0);
        readline.write(text);
      };
    }, []);
    useKeypress(({ name }, { line }) => onKey?.({ name, line }));
    const [above = '', below] = view.split('\0');
    return [above, below];
  });
  const input = onKey ? process.stdin : new PassThrough();
  const closed = ask({}, { input, signal: closing.signal, clearPromptOnDone: true }).catch((error: Error) => {
    if (error.name !== 'AbortPromptError' && error.name !== 'ExitPromptError') throw error;
  });
  return {
    draw: ({ above, below }) => closing.signal.aborted || redraw(`${above.join('\n')}\0${below.join('\n')}`),
    setLine: (text) => closing.signal.aborted || setLine(text),
    close() {
      closing.abort();
      return closed;
    },
  };
}
