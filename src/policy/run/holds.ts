// Holds: when one call meets a rate limit or an outage, all new calls to that agent wait, or go to its fallback.
import type { Hold } from '../work/work';
import type { RunState } from './state';

export function withHold(state: RunState, hold: Hold | undefined): RunState {
  if (!hold || state.holds.some(({ agent, until }) => agent === hold.agent && until >= hold.until)) return state;
  return { ...state, holds: [...state.holds.filter(({ agent }) => agent !== hold.agent), hold] };
}

export const withHolds = (state: RunState, holds: Hold[] = []): RunState =>
  holds.filter(({ until }) => until > state.updatedAt).reduce(withHold, state);

export const withoutCreditHolds = (state: RunState): RunState =>
  state.holds.some(({ noCredit }) => noCredit)
    ? { ...state, holds: state.holds.filter(({ noCredit }) => !noCredit) }
    : state;

export const withoutExpiredHolds = (state: RunState, now: number): RunState =>
  state.holds.some(({ until }) => until <= now)
    ? { ...state, holds: state.holds.filter(({ until }) => until > now) }
    : state;

export const nextRelease = ({ holds }: RunState): number => Math.min(...holds.map(({ until }) => until));
