import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { budgetText } from '../policy/cost';
import { hasEnded } from '../policy/status';
import { Facts, proseOf } from '../views/page/evidence';
import { Graph } from '../views/page/graph';
import type { RunPage } from '../views/page/messages';
import type { LinkTo } from '../views/page/model';
import { NodeTable, RunState } from '../views/page/nodes';
import { nodeLink, runLink } from '../policy/pages';
import { Timeline } from '../views/page/timeline';
import { inline } from '../views/screen';
import { URGENCY } from '../views/table';
import { costText, elapsedText, endOf, progressOf, runTime } from '../views/words';
import { Compose } from './compose';
import { Button, useDoer } from './deeds';
import { Frame } from './frame';
import { Gates } from './gates';
import { LaterRun, useLaterRun } from './later';
import { pathOf, useLive, useNow } from './server';

const FIRST_SHOWN = 30;

function Controls({ run, state }: RunPage): JSX.Element {
  const { isBusy, act } = useDoer(run);
  const isPaused = state === 'paused';
  return (
    <>
      <Button isOff={isBusy} onPress={() => act({ do: isPaused ? 'resume' : 'pause' })}>
        {isPaused ? 'Resume' : 'Pause'}
      </Button>
      <Button
        look="danger"
        isOff={isBusy}
        confirm="Its agents are stopped and the run ends. Landed and unlanded work are both kept."
        onPress={() => act({ do: 'cancel' })}
      >
        Cancel the run
      </Button>
    </>
  );
}

function Summary({ page, now }: { page: RunPage; now: number }): JSX.Element {
  const { run, outcome, project, state, nodes, cost, total_cost, budget, branch, from, remarks, notes, ui } = page;
  const { done, total } = progressOf(nodes);
  const figures = [
    `${done} of ${total} done`,
    elapsedText(runTime(page, now)),
    costText(cost),
    Object.keys(budget).length > 0 && `budget ${budgetText(budget)}`,
    total_cost?.calls && `with earlier runs, ${costText(total_cost)}`,
  ];
  return (
    <>
      <h1>{inline(outcome ?? project)}</h1>
      <p>
        <RunState state={state} /> {figures.filter(Boolean).join(' · ')} · <code>{branch}</code>
        {from && (
          <>
            {' '}
            · goes on from <a href={runLink(from)}>{from}</a>
          </>
        )}
      </p>
      <progress aria-label="Nodes done" value={done} max={total} />
      {proseOf(remarks)}
      {notes.length > 0 && <Facts facts={{ 'Standing notes': proseOf(notes) }} />}
      <div class="buttons">
        <a class="button" href={nodeLink(run, 'run')}>
          The whole change
        </a>
        {!hasEnded(page) && <Controls {...page} />}
        {ui?.startsWith('http') && (
          <a href={ui} rel="noreferrer">
            Temporal's UI
          </a>
        )}
      </div>
    </>
  );
}

/** A long table starts with the nodes that matter now. */
function Nodes({ page: { nodes, gates }, now, linkTo }: { page: RunPage; now: number; linkTo: LinkTo }): JSX.Element {
  const [sought, setSought] = useState('');
  const [most, setMost] = useState(FIRST_SHOWN);
  const isLong = nodes.length > FIRST_SHOWN;
  const found = useMemo(
    () =>
      !isLong
        ? nodes
        : nodes
            .filter(({ id, title, state }) =>
              `${id} ${title} ${state}`.toLowerCase().includes(sought.trim().toLowerCase()),
            )
            .sort((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state)),
    [nodes, sought],
  );
  return (
    <>
      {isLong && (
        <input
          type="search"
          aria-label="Find a node"
          placeholder="Find a node by id, title or state"
          value={sought}
          onInput={({ currentTarget }) => setSought(currentTarget.value)}
        />
      )}
      {found.length > 0 ? (
        <NodeTable nodes={found.slice(0, most)} gates={gates} now={now} linkTo={linkTo} />
      ) : (
        <p class="faint">No node matches.</p>
      )}
      {found.length > most && (
        <div class="buttons">
          <button onClick={() => setMost(most + 200)}>Show more of the {found.length} nodes</button>
        </div>
      )}
    </>
  );
}

function Body({ page }: { page: RunPage }): JSX.Element {
  const { run, nodes, gates, decisions, recent, final_calls, started_at } = page;
  const now = endOf(page, useNow(!hasEnded(page)));
  const later = useLaterRun(page);
  const linkTo = (id: string): string => nodeLink(run, id);
  const graph = useMemo(() => <Graph nodes={nodes} linkTo={linkTo} />, [nodes]);
  const timed = useMemo(() => (recent ? nodes.filter(({ id }) => recent.includes(id)) : nodes), [nodes]);
  const history = { nodes: timed, gates, decisions, finalCalls: final_calls, start: Date.parse(started_at), now };
  return (
    <>
      {later && <LaterRun run={later} />}
      <Summary page={page} now={now} />
      {gates.length > 0 && <h2>Needs you</h2>}
      <Gates runs={[page]} />
      <h2>Nodes</h2>
      {nodes.length <= FIRST_SHOWN && graph}
      <Nodes page={page} now={now} linkTo={linkTo} />
      {nodes.length > FIRST_SHOWN && (
        <>
          <h2>Graph</h2>
          {graph}
        </>
      )}
      <h2>Timeline</h2>
      {recent && <p class="faint">These are the {recent.length} nodes that were active last.</p>}
      <Timeline history={history} linkTo={linkTo} />
      <Compose of={page} later={later} />
    </>
  );
}

export function Run({ run }: { run: string }): JSX.Element {
  const { value: page, error } = useLive<RunPage>(pathOf('run', { run }), 1000);
  return (
    <Frame run={run} runs={page && [page]} error={error}>
      {page && <Body page={page} />}
    </Frame>
  );
}
