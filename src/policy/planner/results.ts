// What `draft` and `refine` return. The keys are public JSON.
import type { Analysis } from '../../graph/analysis';
import type { Forecast } from '../forecast';
import type { Cost } from '../status';
import type { NodeChange } from './changes';
import type { Coverage } from './drafting';
import type { ProposedCommand } from './report';

export interface Planned {
  file: string;
  /** The file's text. */
  graph: string;
  analysis: Analysis;
  /** What a run of it may cost. */
  forecast: Forecast;
  /** Those that the planner proposed. They will run as the user. */
  commands: ProposedCommand[];
  assumptions: string[];
  warnings: string[];
  /** Of the planner's calls. */
  cost: Cost;
}

export type Drafted = Planned & Coverage;

export interface Refined extends Planned {
  changes: NodeChange[];
  /** With `--parallel`, where the policy permits it. */
  speedup: { before: number; after: number };
}
