// What the scripted agent reports, where more than one scenario needs it.
import type { Step } from '../../support/cli';

const place = { file: 'a.txt', line: 1 };

export const asks: Step = { report: { status: 'NEEDS_CONTEXT', question: 'Which database?' } };
export const approves: Step = { report: { verdict: 'APPROVED' } };
export const objects: Step = {
  report: { verdict: 'NEEDS_CHANGES', findings: [{ severity: 'blocking', claim: 'It is off by one.', ...place }] },
};
export const disputes: Step = {
  report: { status: 'DONE', disputes: [{ finding: 'F1', reason: 'It counts from zero.', ...place }] },
};
export const rules = (verdict: string): Step => ({ report: { verdict, reason: 'I read it.', ...place } });
