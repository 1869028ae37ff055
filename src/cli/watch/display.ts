import type { Status } from '../../policy/status';
import { changeLines } from '../../views/changes';
import { warn } from '../output';
import { show } from '../screen';

/** Where `watch` puts what it learns while the run goes on. */
export interface Display {
  update(status: Status): void;
  /** A problem that does not end the watch, or nothing once it is over. */
  showProblem(message: string | undefined): void;
  close(): Promise<void>;
}

/** A line for each change, unless `quiet`. */
export function plainDisplay(quiet: boolean): Display {
  let before: Status | undefined;
  let shown: string | undefined;
  return {
    update(status) {
      if (!quiet) changeLines(before, status, Date.now()).forEach(show);
      before = status;
    },
    showProblem(message) {
      if (message && message !== shown) warn(message);
      shown = message;
    },
    close: () => Promise.resolve(),
  };
}
