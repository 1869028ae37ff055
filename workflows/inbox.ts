// The run numbers every signal, so that none is lost or applied twice as the state moves between workflows.
import { defineSignal, patched, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { isMirror, type Mirror } from '../src/policy/run/internal-signals';
import { type NumberedSignal, placeholderRefusal, readSignal, SIGNAL_NAMES } from '../src/policy/run/signals';
import { mirrorSignal } from './messages';

export interface InboxContents {
  signals: NumberedSignal[];
  count: number;
}

export class Inbox {
  constructor(readonly contents: InboxContents = { signals: [], count: 0 }) {}

  /** Sets the handlers. Temporal then delivers the signals that it has buffered, in order. */
  open(onMirror: (copy: Mirror) => void): void {
    const take = (name: string, argument: unknown): void => {
      const read = readSignal(name, argument);
      const refusal = placeholderRefusal(read);
      const signal = refusal && patched('refuse-placeholders') ? refusal : read;
      this.contents.signals.push({ number: ++this.contents.count, signal });
    };
    setDefaultSignalHandler((name, argument) =>
      name === mirrorSignal.name && isMirror(argument) ? onMirror(argument) : take(name, argument),
    );
    // Temporal's UI lists the signals that have a named handler, so only those meant for people get one.
    for (const name of SIGNAL_NAMES) setHandler(defineSignal<[unknown]>(name), (argument) => take(name, argument));
  }

  hasAfter(number: number): boolean {
    return this.contents.count > number;
  }

  after(number: number): NumberedSignal[] {
    return this.contents.signals.filter((signal) => signal.number > number);
  }

  forgetUpTo(number: number): void {
    this.contents.signals = this.after(number);
  }
}
