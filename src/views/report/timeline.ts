import stringWidth from 'string-width';
import { costCell, elapsedText } from '../words';
import type { AccountJson, Report } from './model';
import { CHARACTER_WIDTH, element, htmlText, PAGE_WIDTH, picture, shortId, tooltip } from './svg';

const ROW_HEIGHT = 22;
const BAR_HEIGHT = 16;
const MARGIN = 24;
const MAX_TICKS = 8;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 43_200];
const DAY_MS = 86_400_000;

const LEGEND = {
  implement: 'implementing or fixing',
  review: 'review or arbitration',
  span: 'otherwise active, as for checks and landing',
};

interface Bar {
  kind: keyof typeof LEGEND;
  from: string;
  to: string;
  note: string;
}

const callBars = (evidence: AccountJson | null): Bar[] =>
  (evidence?.calls ?? []).map(({ role, review, agent, ending, started_at, ended_at, usd, tokens }) => ({
    kind: role === 'implement' ? role : 'review',
    from: started_at,
    to: ended_at,
    note: `${review ?? ''} ${role} by ${agent}, ${ending}, cost ${costCell({ usd, tokens, calls: 1, partial: false })}`,
  }));

function tickLength(duration: number): number {
  const seconds = TICK_SECONDS.find((length) => duration <= length * 1000 * MAX_TICKS);
  return seconds ? seconds * 1000 : Math.ceil(duration / MAX_TICKS / DAY_MS) * DAY_MS;
}

/** A row for each node that was worked: when it was active, with its agents' calls on top. */
export function timelinePicture({ nodes, final, runs, started_at, as_of }: Report): string {
  const rows = [
    ...nodes
      .filter(({ lands_with }) => !lands_with)
      .map(({ id, spans, evidence }) => {
        const active = spans.map(([from, to]): Bar => ({ kind: 'span', from, to: to ?? as_of, note: `${id} active` }));
        return { label: shortId(id), bars: [...active, ...callBars(evidence)] };
      }),
    { label: 'whole change', bars: callBars(final) },
  ].filter(({ bars }) => bars.length > 0);
  if (rows.length === 0) return element('p', {}, 'No node has been worked.');

  const start = Date.parse(runs[0]?.started_at ?? started_at);
  const duration = Math.max(Date.parse(as_of) - start, 1);
  const left = Math.max(...rows.map(({ label }) => stringWidth(label))) * CHARACTER_WIDTH + MARGIN;
  const xOf = (elapsed: number): number => left + (elapsed / duration) * (PAGE_WIDTH - left - MARGIN);
  const height = MARGIN + rows.length * ROW_HEIGHT;

  const tick = tickLength(duration);
  const axis = Array.from({ length: Math.floor(duration / tick) + 1 }, (_, count) => {
    const x = xOf(count * tick);
    const label = elapsedText(count * tick).replace(/00[sm]$/, '');
    return (
      element('line', { class: 'tick', x1: x, x2: x, y1: MARGIN - 4, y2: height }) +
      element('text', { class: 'faint', x, y: 10, 'text-anchor': 'middle' }, label)
    );
  });
  const lanes = rows.map(({ label, bars }, row) => {
    const y = MARGIN + (row + 0.5) * ROW_HEIGHT;
    const rects = bars.map(({ kind, from, to, note }) => {
      const [begins, ends] = [Date.parse(from) - start, Date.parse(to) - start];
      const width = Math.max(xOf(ends) - xOf(begins), 1);
      const box = { x: xOf(begins), y: y - BAR_HEIGHT / 2, width, height: BAR_HEIGHT };
      return element('rect', { class: kind, ...box, rx: 2 }, tooltip(`${note}: ${elapsedText(ends - begins)}`));
    });
    return element('text', { x: 0, y }, htmlText(label)) + rects.join('');
  });
  const legend = Object.entries(LEGEND).map(([kind, meaning]) => element('i', { class: kind }) + meaning);
  return picture('The timeline', PAGE_WIDTH, height, ...axis, ...lanes) + element('p', { class: 'legend' }, ...legend);
}
