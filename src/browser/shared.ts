// Values that several components show, and those that the browser keeps across reloads.
import { useLayoutEffect, useState } from 'preact/hooks';

export class Shared<T> {
  private readonly listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of [...this.listeners]) listener(value);
  }

  /** Returns the function that stops listening. */
  listen(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }
}

export function useShared<T>(shared: Shared<T>): T {
  const [, redraw] = useState(shared.value);
  useLayoutEffect(() => {
    redraw(shared.value);
    return shared.listen(redraw);
  }, [shared]);
  return shared.value;
}

const kept = new Map<string, Shared<string>>();

/** A browser may refuse storage. A text then lasts as long as the tab. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** A text that outlives the page, and that all its tabs share. */
export function keptText(key: string): Shared<string> {
  const known = kept.get(key);
  if (known) return known;
  const text = new Shared(withStorage((storage) => storage.getItem(key)) ?? '');
  text.listen((value) => withStorage((storage) => (value ? storage.setItem(key, value) : storage.removeItem(key))));
  kept.set(key, text);
  return text;
}

addEventListener('storage', ({ key }) => {
  // Not the event's value, which may be stale by now and would be written back.
  if (key !== null) kept.get(key)?.set(localStorage.getItem(key) ?? '');
});

/** `scope` is a run's workflow id, which no other repository that gets this port can have. */
export const draftOf = (scope: string, ...what: string[]): Shared<string> => keptText(JSON.stringify([scope, ...what]));
