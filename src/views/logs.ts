import type { Job, JobEnd } from '../policy/jobs';
import { inline, type Screen } from './screen';
import { clockText, elapsedText } from './words';

export function endText(end: JobEnd): string {
  switch (end.kind) {
    case 'exited':
      return `exited ${end.code}`;
    case 'signalled':
      return `was killed by ${end.signal}`;
    case 'timed_out':
      return 'timed out';
    case 'silent':
      return 'was silent for too long';
    case 'stopped':
      return 'was stopped';
    case 'lost':
      return 'was lost';
    case 'unstartable':
      return `could not start (${end.reason})`;
  }
}

export function jobHeading({ label: { kind, title, agent }, startedAt }: Job, { colors }: Screen): string {
  const name = title.includes(kind) ? title : `${kind}: ${title}`;
  return colors.bold(`── ${clockText(startedAt)} ${inline(name)}${agent ? ` · ${inline(agent)}` : ''}`);
}

export function jobFooting(end: JobEnd, { colors }: Screen): string {
  const paint = end.kind === 'exited' && end.code === 0 ? colors.dim : colors.red;
  return paint(`── ${inline(endText(end))} after ${elapsedText(end.endedAt - end.startedAt)}`);
}
