import type { JSX } from 'preact';
import { hasEnded } from '../policy/status';
import type { HomePage } from '../views/page/messages';
import { RunState } from '../views/page/nodes';
import { Prose } from '../views/page/prose';
import { runLink } from '../policy/pages';
import { Table } from '../views/page/table';
import { inline } from '../views/screen';
import { costCell, dateText, elapsedText, runTime } from '../views/words';
import { Banner, Frame } from './frame';
import { Gates } from './gates';
import { pathOf, useLive, useNow } from './server';

export function Home(): JSX.Element {
  const { value, error } = useLive<HomePage>(pathOf('home'), 1500);
  const { repository = '', runs = [], problems = [] } = value ?? {};
  const now = useNow(!runs.every(hasEnded));
  const rows = runs.map((one) => [
    <>
      <a class="id" href={runLink(one.run)}>
        {one.run}
      </a>{' '}
      {one.from && <span class="faint">goes on from {one.from}</span>}
    </>,
    <RunState state={one.state} />,
    `${one.progress.done} of ${one.progress.total}`,
    dateText(Date.parse(one.started_at)),
    elapsedText(runTime(one, now)),
    costCell(one.cost),
  ]);
  return (
    <Frame runs={value?.runs} error={error}>
      <h1>{inline(repository)}</h1>
      {problems.map((text) => (
        <Banner key={text} text={text} />
      ))}
      <h2>Needs you</h2>
      <Gates runs={runs} none="Nothing waits for you." />
      <h2>Runs</h2>
      {runs.length > 0 ? (
        <Table headings={['Run', 'State', 'Done', 'Started', 'Time', 'Cost']} rows={rows} />
      ) : (
        <Prose text="This repository has no runs yet. Start one with `execgraph run`." />
      )}
    </Frame>
  );
}
