import { IN_CALLS } from './calls';
import { IN_CHECKS } from './checks';
import { ENDED } from './ended';
import { AT_GATES } from './gates';
import { UNDER_A_LIMIT } from './limit';

/**
 * In the order in which they are started. A check that fails beside another waits to run again alone, so every
 * failure must come before the first check that is left running. The limit is last because its time is running.
 */
export const SCENARIOS = [...ENDED, ...AT_GATES, ...IN_CALLS, ...IN_CHECKS, UNDER_A_LIMIT];
