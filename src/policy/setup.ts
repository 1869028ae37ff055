// Which setup steps a commit runs again. A step runs when its inputs change, and so do all after it.
import type { Setup } from '../graph/model';
import { matchesAny } from '../graph/patterns';

/** The steps whose products a reused workspace keeps from the commit's parent. */
export function reusedSteps(setup: readonly Setup[], changed: readonly string[]): Setup[] {
  const first = setup.findIndex(({ inputs }) => {
    const patterns = inputs.flatMap((input) => (input === '.' ? '**' : [input, `${input}/**`]));
    return changed.some((path) => matchesAny(patterns, path));
  });
  return setup.slice(0, first < 0 ? setup.length : first);
}
