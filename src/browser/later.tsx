// The runs that go on from an ended one. A follow-up or a redo from the ended run would lack their work.
import type { JSX } from 'preact';
import { runLink } from '../policy/pages';
import { hasEnded } from '../policy/status';
import type { HomePage, Standing } from '../views/page/messages';
import { Banner } from './frame';
import { pathOf, useLive } from './server';

const EVERY_MS = 5000;

/** The newest run that goes on from this one, also by way of others. */
export function useLaterRun(of: Standing): string | undefined {
  const { value } = useLive<HomePage>(hasEnded(of) ? pathOf('home') : undefined, EVERY_MS);
  const line = [of.run];
  for (const { run, from } of value?.runs.toReversed() ?? []) if (from && line.includes(from)) line.push(run);
  return line.slice(1).at(-1);
}

export const LaterRun = ({ run }: { run: string }): JSX.Element => (
  <Banner text={`The work has gone on in ${run}, and this page does not show that.`}>
    <a class="button" href={runLink(run)}>
      Go to {run}
    </a>
  </Banner>
);
