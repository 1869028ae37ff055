// What the fake agents and checks do, as a test writes it.
import type { AgentFailure, Usage } from '../../../src/policy/endings';
import type { Changes, Files } from './repository';

/** One call to an agent. By default an implementer writes `<node>.txt` and is done, and a reviewer approves. */
export interface Step {
  write?: Changes;
  /** A latch that it opens, and then one that it waits for. */
  open?: string;
  waitFor?: string;
  /** As an agent would write it, so the real schema fills in the defaults. */
  report?: object;
  /** In place of a report. A limit resets `resetsIn` ms after the call. */
  fails?: Pick<AgentFailure, 'kind'> & { detail?: string; resetsIn?: number };
  usage?: Partial<Usage>;
}

/** One run of a check. By default it passes. */
export interface CheckStep extends Pick<Step, 'open' | 'waitFor'> {
  passes?: boolean;
}

export interface Script {
  /** By `<node>`, `<node>:<review>` or `<node>:arbitrate`. The last step repeats. */
  agents?: Record<string, Step[]>;
  /** By the check's name. `node` is null on the base and at the end. */
  checks?: Record<string, (files: Files, node: string | null) => CheckStep>;
}

export const asks: Step = { write: {}, report: { status: 'NEEDS_CONTEXT', question: 'Which database?' } };
export const writes = (...versions: string[]): Step[] => versions.map((text) => ({ write: { 'a.txt': text } }));
