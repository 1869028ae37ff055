// What the components draw. The report and the served pages both have it.
import type { NodeStatus } from '../../policy/status';
import type { CallJson } from '../report/model';

export interface DrawnNode extends NodeStatus {
  title: string;
  depends_on: string[];
  calls: CallJson[];
  fix_rounds?: number;
  /** What its agent or check last said or did. */
  latest?: string;
}

/** Where a node's name leads, if anywhere. */
export type LinkTo = (id: string) => string | undefined;
