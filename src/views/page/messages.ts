// What `execgraph serve` and its page send each other.
import type { GraphNode } from '../../graph/model';
import type { JobLabel } from '../../policy/jobs';
import type { Action, Cost, GateStatus, NodeStatus, Receipt, Status } from '../../policy/status';
import type { RunSummary } from '../list';
import type { AccountJson, CallJson } from '../report/model';
import type { DrawnNode } from './model';

/** Every page has this for each run that it shows. */
export interface Standing extends Pick<Status, 'run' | 'workflow_id' | 'state' | 'gates'> {
  decisions: Receipt[];
  /** It is open, or its pull request is followed, and no worker is up. */
  lacks_worker: boolean;
  stalls: string[];
}

export interface HomePage {
  repository: string;
  /** Newest first. */
  runs: (Standing & RunSummary)[];
  /** Why some runs can't be read. */
  problems: string[];
}

export interface RunPage
  extends
    Standing,
    Pick<Status, 'project' | 'strategy' | 'branch' | 'started_at' | 'ended_at' | 'cost' | 'budget' | 'ui'> {
  outcome: string | null;
  from?: string;
  total_cost?: Cost;
  remarks: string[];
  notes: string[];
  nodes: DrawnNode[];
  /** The nodes whose calls were read, if that is not all that were worked. */
  recent?: string[];
  final_calls: CallJson[];
}

export interface NodePage extends Standing {
  /** About this node, in the runs that this one goes on from. */
  earlier_decisions: Receipt[];
  /** Both null for the run itself. */
  node: NodeStatus | null;
  task: Pick<GraphNode, 'title' | 'goalCondition' | 'acceptance' | 'files' | 'dependsOn' | 'questions'> | null;
  /** Its checks that a person makes. */
  manual: string[];
  evidence: AccountJson | null;
  /** What it was told, and has yet to hear. */
  messages: string[];
  /** An agent or a check may be at work on it. */
  busy: boolean;
  /** Differs whenever its change or its jobs may, other than while it is busy. */
  version: string;
}

export interface ChangeView {
  from: string;
  to: string;
  landed: boolean;
  diff: string;
  truncated: boolean;
  redacted: boolean;
}

export interface JobView extends Pick<JobLabel, 'kind' | 'title' | 'agent'> {
  run: string;
  id: string;
  started_at: number;
  end?: { text: string; ok: boolean; ms: number };
}

export interface LogView {
  lines: string[];
  /** How many earlier lines are left out. */
  omitted: number;
}

export type Deed =
  /** `commit` is the one that the page showed. */
  | { do: 'decide'; gate: GateStatus['id']; commit: string | null; action: Action; text?: string; budget?: string }
  | { do: 'activate'; nodes: string[] | 'all' }
  | { do: 'cut'; node: string }
  | { do: 'tell' | 'followup'; node?: string; text: string }
  | { do: 'redo'; node: string; text: string }
  | { do: 'pause' | 'resume' | 'cancel' | 'revive' };

export interface Done {
  said: string;
  /** The run that it started. */
  started?: string;
}
