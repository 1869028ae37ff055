// What every page has: its place among the pages, and whatever keeps it or its runs from moving.
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Standing } from '../views/page/messages';
import { Prose } from '../views/page/prose';
import { HOME, runLink } from '../policy/pages';
import { inline } from '../views/screen';
import { Button, Outcome, useDoer } from './deeds';
import { connection } from './server';
import { useShared } from './shared';

const HOW_TO_GET_IN =
  'Open the address that `execgraph serve` printed, with its token. To see it again, run `execgraph serve` in the repository.';

const TROUBLES = {
  lost: 'The connection to `execgraph serve` is lost, so this page may be out of date. It keeps trying, and what you type is kept.',
  refused: `The server has restarted, with a new token. What you type is kept. ${HOW_TO_GET_IN}`,
};

export const Banner = ({ text, children }: { text: string; children?: ComponentChildren }): JSX.Element => (
  <div class="banner waiting" role="alert">
    <Prose text={text} />
    {children}
  </div>
);

function NoWorker({ run }: { run: string }): JSX.Element {
  const { isBusy, act } = useDoer(run);
  return (
    <Banner text="No worker is up, so nothing moves. This is the last recorded state.">
      <Button isOff={isBusy} onPress={() => act({ do: 'revive' })}>
        {isBusy ? 'Starting…' : 'Start the worker'}
      </Button>
    </Banner>
  );
}

interface Props {
  run?: string;
  node?: string;
  /** Undefined until they have been read. */
  runs?: Standing[];
  error?: string;
  children: ComponentChildren;
}

export function Frame({ run, node, runs, error, children }: Props): JSX.Element {
  const state = useShared(connection);
  const gates = runs?.flatMap((one) => one.gates).length ?? 0;
  const title = `${gates > 0 ? `(${gates}) ` : ''}${[node, run, 'execgraph'].filter(Boolean).join(' · ')}`;
  useEffect(() => void (document.title = inline(title)), [title]);
  const header = useRef<HTMLElement>(null);
  useEffect(() => {
    // A banner makes the header taller, and what sticks below it must make way.
    const observer = new ResizeObserver(([entry]) =>
      document.documentElement.style.setProperty('--top', `${entry!.target.getBoundingClientRect().height}px`),
    );
    observer.observe(header.current!);
    return () => observer.disconnect();
  }, []);
  const idle = runs?.find(({ lacks_worker }) => lacks_worker);
  const isShutOut = state === 'refused' && !runs;
  return (
    <>
      <header class="top" ref={header}>
        <nav aria-label="Pages">
          <a class="brand" href={HOME}>
            execgraph
          </a>
          {run && (
            <a href={runLink(run)} aria-current={node ? undefined : 'page'}>
              {inline(run)}
            </a>
          )}
          {node && <span aria-current="page">{inline(node)}</span>}
        </nav>
        {state !== 'up' && !isShutOut && <Banner text={TROUBLES[state]} />}
      </header>
      <main tabindex={-1}>
        {isShutOut && (
          <>
            <h1>This browser has not been let in</h1>
            <Prose text={`${HOW_TO_GET_IN} Links like this one then work.`} />
          </>
        )}
        {error && <Banner text={error} />}
        {idle && <NoWorker run={idle.run} />}
        {[...new Set(runs?.flatMap(({ stalls }) => stalls))].map((text) => (
          <Banner key={text} text={text} />
        ))}
        {runs ? children : state === 'up' && !error && <p class="faint">Loading…</p>}
        <Outcome />
      </main>
    </>
  );
}
