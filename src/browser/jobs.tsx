// A node's agents' calls and checks, round by round, each with its log.
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { printable } from '../text/escape';
import { plural } from '../text/excerpt';
import type { JobView, LogView } from '../views/page/messages';
import { Prose } from '../views/page/prose';
import { inline } from '../views/screen';
import { clockText, elapsedText } from '../views/words';
import { pathOf, useLive } from './server';

const FOLLOW_MS = 1500;

function Log({ job, node }: { job: JobView; node: string }): JSX.Element {
  const { value: log, error } = useLive<LogView>(
    pathOf('log', { run: job.run, node, job: job.id }),
    job.end ? undefined : FOLLOW_MS,
  );
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [log]);
  if (error) return <Prose text={error} />;
  if (!log?.lines.length)
    return <p class="hint">{!log ? 'Loading…' : job.end ? 'It printed nothing.' : 'It has printed nothing yet.'}</p>;
  return (
    <>
      {log.omitted > 0 && (
        <p class="hint">
          <code>execgraph logs</code> has {plural(log.omitted, 'earlier line')} too.
        </p>
      )}
      <pre
        ref={box}
        class="log"
        tabindex={0}
        onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) =>
          (isAtEnd.current = scrollTop + clientHeight >= scrollHeight - 8)
        }
      >
        {printable(log.lines.join('\n'))}
      </pre>
    </>
  );
}

function Job({ job, node, startsOpen }: { job: JobView; node: string; startsOpen: boolean }): JSX.Element {
  const { kind, title, agent, started_at, end } = job;
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="job" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span class={`state ${!end ? 'active' : end.ok ? 'done' : 'failed'}`}>
          {!end ? 'running' : !end.ok ? inline(end.text) : kind === 'check' ? 'passed' : 'ended'}
        </span>{' '}
        {inline(title.includes(kind) ? title : `${kind}: ${title}`)}{' '}
        <span class="hint">
          {[agent && inline(agent), clockText(started_at), end && elapsedText(end.ms)].filter(Boolean).join(' · ')}
        </span>
      </summary>
      {isOpen && <Log job={job} node={node} />}
    </details>
  );
}

/** Each call to the implementer begins a round, and the setup before the first belongs to that. */
function roundsOf(jobs: JobView[]): JobView[][] {
  const rounds: JobView[][] = [[]];
  for (const job of jobs) {
    if (job.kind === 'implement' && rounds.at(-1)!.some(({ kind }) => kind === 'implement')) rounds.push([]);
    rounds.at(-1)!.push(job);
  }
  return rounds;
}

export function Jobs({
  run,
  node,
  busy,
  version,
}: {
  run: string;
  node: string;
  busy: boolean;
  version: string;
}): JSX.Element {
  const { value: jobs, error } = useLive<JobView[]>(
    pathOf('jobs', { run, node }),
    busy ? FOLLOW_MS : undefined,
    version,
  );
  const rounds = jobs?.length && node !== 'run' ? roundsOf(jobs) : [];
  return (
    <section aria-label="Logs">
      <h2>Logs</h2>
      {error && <Prose text={error} />}
      {jobs?.length === 0 && <p class="faint">No agent or check has run for it on this machine.</p>}
      {node === 'run' && jobs?.map((job) => <Job key={job.id} job={job} node={node} startsOpen={!job.end?.ok} />)}
      {rounds
        .map((round, index) => {
          const isLatest = index === rounds.length - 1;
          const from = round[0]!.run;
          return (
            <details key={index} class="round" open={isLatest}>
              <summary>
                Round {index + 1}
                {isLatest && index > 0 && ', the latest'}
                {from !== run && `, in ${from}`}
              </summary>
              {round.map((job) => (
                <Job
                  key={job.run + job.id}
                  job={job}
                  node={node}
                  startsOpen={isLatest && (job.kind === 'implement' || !job.end?.ok)}
                />
              ))}
            </details>
          );
        })
        .reverse()}
    </section>
  );
}
