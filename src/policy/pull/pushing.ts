// What may be pushed over a branch that other people can push to as well.

/** How the remote's branch stands to a run's tip. */
export interface BranchStanding {
  /** Absent if there is no such branch. */
  remoteTip?: string;
  /** Whether the remote's branch has every commit of the run. */
  holdsTip: boolean;
  /** The commits that only the remote's branch has, and that no run of this line of work made. */
  foreign: string[];
  /** The run's branch was only added to since the last push, and neither `sync` nor `redo` rewrote it. */
  extendsPushed: boolean;
  /** The run's tip was pushed already, and has since been built on or rewritten. */
  wasPushed: boolean;
  /** Someone has taken commits off the end of what was pushed. */
  wasCutBack: boolean;
}

export type Push =
  | { kind: 'nothing' }
  | { kind: 'push' }
  /** The run's new commits must first land again, on top of the others'. */
  | { kind: 'land_on_theirs' }
  | { kind: 'would_overwrite' }
  | { kind: 'would_restore' }
  /** A `sync` or `redo` that is not done would put a part of the work in place of the whole. */
  | { kind: 'would_drop_finished' };

/** `isDone` says whether the run is done, and `wasDone` whether the one that was last pushed was. */
export function pushFor(standing: BranchStanding, { isDone, wasDone }: { isDone: boolean; wasDone: boolean }): Push {
  const { remoteTip, holdsTip, foreign, extendsPushed, wasPushed, wasCutBack } = standing;
  if (remoteTip === undefined) return { kind: 'push' };
  if (holdsTip) return { kind: 'nothing' };
  if (wasCutBack && extendsPushed) return { kind: 'would_restore' };
  if (foreign.length === 0) return { kind: wasDone && !isDone && !extendsPushed ? 'would_drop_finished' : 'push' };
  if (wasPushed) return { kind: 'nothing' };
  return { kind: extendsPushed ? 'land_on_theirs' : 'would_overwrite' };
}
