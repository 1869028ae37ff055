// A node's page: its task and its change, with its gate beside them. The node `run` is the whole change.
import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { hasEnded, type Receipt } from '../policy/status';
import { Evidence, Facts, proseOf } from '../views/page/evidence';
import type { ChangeView, NodePage } from '../views/page/messages';
import { NodeState, RunState } from '../views/page/nodes';
import { nodeLink } from '../policy/pages';
import { inline } from '../views/screen';
import { costText, dateText } from '../views/words';
import { Compose } from './compose';
import { Button, useDoer } from './deeds';
import { Diff } from './diff';
import { Frame } from './frame';
import { cutWarning, takesComments } from './gate';
import { Gates } from './gates';
import { useInView } from './in-view';
import { Jobs } from './jobs';
import { LaterRun, useLaterRun } from './later';
import { pathOf, useLive } from './server';
import { draftOf, useShared } from './shared';

/** Reading the files of an agent at work takes git a while. */
const CHANGE_MS = 4000;

const Decision = ({ action, gate, by, at, text }: Receipt): JSX.Element => (
  <>
    {action}
    {gate && ` at ${inline(gate)}`}{' '}
    <span class="hint">
      {dateText(Date.parse(at))}
      {by && `, by ${inline(by)}`}
    </span>
    {proseOf([text])}
  </>
);

function Task({ run, node, task, manual, messages, decisions, earlier_decisions }: NodePage): JSX.Element {
  const links = (ids: string[] = []): JSX.Element[] =>
    ids.length > 0
      ? [
          <span class="spaced">
            {ids.map((id) => (
              <a href={nodeLink(run, id)}>{inline(id)}</a>
            ))}
          </span>,
        ]
      : [];
  const facts = {
    Goal: proseOf([task?.goalCondition]),
    Acceptance: proseOf(task?.acceptance),
    Questions: proseOf(task?.questions),
    'Manual checks': proseOf(manual),
    Files: task?.files.length
      ? [
          <span class="spaced">
            {task.files.map((file) => (
              <code>{inline(file)}</code>
            ))}
          </span>,
        ]
      : [],
    'Depends on': links(task?.dependsOn),
    'Lands with': links(node?.lands_with ? [node.lands_with] : []),
    Told: proseOf(messages),
    Decisions: [...earlier_decisions, ...decisions]
      .filter(({ ignored, action }) => !ignored && action !== 'activate')
      .map((receipt) => <Decision {...receipt} />),
  };
  return <Facts facts={facts} />;
}

function Cut({ run, id }: { run: string; id: string }): JSX.Element {
  const { isBusy, act } = useDoer(run);
  return (
    <Button look="danger" isOff={isBusy} confirm={cutWarning(id)} onPress={() => act({ do: 'cut', node: id })}>
      Cut
    </Button>
  );
}

function Body({ page, name }: { page: NodePage; name: string }): JSX.Element {
  const { run, node, task, gates, evidence, busy, version } = page;
  const live = useLive<ChangeView | null>(
    pathOf('change', { run, node: name }),
    busy && node ? CHANGE_MS : undefined,
    version,
  );
  const later = useLaterRun(page);
  const change = live.value;
  const review = { store: draftOf(page.workflow_id, 'comments', node?.lands_with ?? name), shown: change?.to };
  const isLoaded = live.version === version && gates.every(({ commit }) => !commit || !change || commit === change.to);
  const decision = useRef<HTMLDivElement>(null);
  const isDecisionInView = useInView(decision);
  const hasComments = useShared(review.store) !== '';
  const isAsked = gates.some(takesComments);
  const canCut = node && gates.length === 0 && !hasEnded(page) && node.state !== 'done' && node.state !== 'cut';
  return (
    <>
      {later && <LaterRun run={later} />}
      <h1>{inline(node ? (task?.title ?? node.id) : 'The whole change')}</h1>
      <p>
        {node ? (
          <>
            <NodeState node={node} gate={gates[0]?.kind} /> {costText(node.cost)}
          </>
        ) : (
          <RunState state={page.state} />
        )}
      </p>
      <div class="beside">
        <div class="decide" ref={decision}>
          <h2 class="unseen">Decide</h2>
          <Gates runs={[page]} beside={{ review, isLoaded }} />
          {!isAsked && <Compose of={page} node={node} review={review} later={later} />}
          {canCut && (
            <div class="buttons">
              <Cut run={run} id={node.id} />
            </div>
          )}
        </div>
        <div class="about">
          <Task {...page} />
          {evidence && <Evidence evidence={evidence} />}
          <Diff live={live} findings={evidence?.findings ?? []} review={review} />
          <Jobs run={run} node={name} busy={busy} version={version} />
          {isAsked && node && <Compose of={page} node={node} later={later} />}
          {!isDecisionInView && (gates.length > 0 || hasComments) && (
            <button
              class="back"
              onClick={() => decision.current?.querySelector<HTMLElement>('textarea, button')?.focus()}
            >
              {gates.length > 0 ? 'Go to the decision' : 'Go to the message'}
            </button>
          )}
        </div>
      </div>
    </>
  );
}

export function Node({ run, node }: { run: string; node: string }): JSX.Element {
  const { value: page, error } = useLive<NodePage>(pathOf('node', { run, node }), 1000);
  return (
    <Frame run={run} node={node === 'run' ? 'whole change' : node} runs={page && [page]} error={error}>
      {page && <Body page={page} name={node} />}
    </Frame>
  );
}
