/** One thing that was checked before a run, or by `doctor`. A failure stops a run from starting. */
export interface Diagnosis {
  subject: string;
  level: 'ok' | 'warning' | 'failure';
  detail: string;
  fix?: string;
}
