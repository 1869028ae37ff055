// The lines of `execgraph logs`, in the same words for every agent.
import { head, oneLine } from '../text/excerpt';

const DETAIL_LIMIT = 300;

type Verb = 'runs' | 'edits' | 'reads' | 'uses' | 'reports' | 'error' | 'waits' | 'ends';

export const says = (text: string | undefined): string[] => (text?.trim() ? text.trim().split(/\r?\n/) : []);

export const does = (verb: Verb, detail: string | undefined): string[] => [
  `[${verb}] ${head(oneLine(detail ?? ''), DETAIL_LIMIT)}`.trimEnd(),
];
