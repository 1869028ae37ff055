import { Fragment, type JSX } from 'preact';
import { inline } from '../screen';
import { elapsedText } from '../words';
import { type Bar, type History, lanesOf, scaleOf } from './bars';
import { labelsOf } from './labels';
import type { LinkTo } from './model';

const LABEL_LENGTH = 16;
const TICKS = [0, 25, 50, 75, 100];
/** In percent, so that the shortest work still shows. */
const THINNEST = 0.4;

const LEGEND: Record<Bar['kind'], string> = {
  implement: 'Implementing or fixing',
  review: 'Review or arbitration',
  span: 'Setup, checks and landing',
  active: 'Under way: its steps are drawn when it stops',
  gate: 'Waiting at a gate',
};

const opacityOf = (kind: string): number | undefined => (kind === 'active' ? 0.4 : undefined);

/** A row for each node that was worked. Places are percentages, so it fits any width with its text at full size. */
export function Timeline({ history, linkTo }: { history: History; linkTo: LinkTo }): JSX.Element {
  const { start, now } = history;
  const lanes = lanesOf(history);
  if (lanes.length === 0) return <p class="faint">No node has been worked.</p>;
  const scale = scaleOf(lanes, start, now);
  const labels = labelsOf(
    lanes.flatMap(({ id }) => id ?? []),
    LABEL_LENGTH,
  );
  const box = (from: number, to: number): { x: string; width: string } => {
    const width = Math.max(scale.placeOf(to) - scale.placeOf(from), THINNEST);
    return { x: `${Math.min(scale.placeOf(from), 100 - width).toFixed(2)}%`, width: `${width.toFixed(2)}%` };
  };
  const paused = scale.pauses.reduce((sum, [from, to]) => sum + to - from, 0);
  const kinds = new Set<string>(lanes.flatMap(({ bars }) => bars.map(({ kind }) => kind)));
  return (
    <figure>
      <div class="timeline">
        <svg class="axis" aria-hidden="true">
          {TICKS.map((place) => (
            <text key={place} x={`${place}%`} y={9}>
              {elapsedText(scale.timeAt(place) - start)}
            </text>
          ))}
          {scale.pauses.map(([from, to]) => (
            <rect key={from} class="pause" {...box(from, to)} y={19} height={3} />
          ))}
        </svg>
        {lanes.map(({ id, bars }) => (
          <Fragment key={id}>
            {id === null ? (
              <span>whole change</span>
            ) : (
              <a href={linkTo(id)} title={inline(id)}>
                {labels.get(id)}
              </a>
            )}
            <svg class="lane" role="img" aria-label={inline(bars.map(barText).join('; '))}>
              {bars.map((bar) => (
                <rect
                  class={bar.kind}
                  {...box(bar.from, bar.to)}
                  y={bar.kind === 'gate' ? 9 : 4}
                  height={bar.kind === 'gate' ? 6 : 16}
                  rx={2}
                  opacity={opacityOf(bar.kind)}
                >
                  <title>{inline(barText(bar))}</title>
                </rect>
              ))}
            </svg>
          </Fragment>
        ))}
      </div>
      <figcaption class="legend">
        {Object.entries(LEGEND).map(
          ([kind, meaning]) =>
            kinds.has(kind) && (
              <span key={kind}>
                <i class={kind} style={{ opacity: opacityOf(kind) }} />
                {meaning}
              </span>
            ),
        )}
        {paused > 0 && (
          <span>
            <i class="pause" />
            Shortened: {elapsedText(paused)} with no node active
          </span>
        )}
      </figcaption>
    </figure>
  );
}

const barText = ({ note, from, to }: Bar): string => `${note}: ${elapsedText(to - from)}`;
