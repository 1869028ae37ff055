import type { Status } from '../../policy/status';
import { changeLines } from '../../views/changes';
import { warn } from '../output';
import { show } from '../screen';

/** Where `watch` puts what it learns while the run goes on. */
export interface Display {
  update(status: Status): void;
  /** Trouble that does not end the watch; nothing once it is over. */
  trouble(message: string | undefined): void;
  close(): Promise<void>;
}

/** A line for each change, unless `quiet`. */
export function plainDisplay(quiet: boolean): Display {
  let before: Status | undefined;
  let told: string | undefined;
  return {
    update(status) {
      if (!quiet) changeLines(before, status, Date.now()).forEach(show);
      before = status;
    },
    trouble(message) {
      if (message && message !== told) warn(message);
      told = message;
    },
    close: () => Promise.resolve(),
  };
}
