import type { JSX } from 'preact';
import stringWidth from 'string-width';
import { inline } from '../screen';
import { NODE_STATES } from '../states';
import { labelsOf } from './labels';
import { type Frame, layersOf, layOut, type Point } from './layout';
import type { DrawnNode, LinkTo } from './model';

/** More than this is unreadable as a drawing, so only a part is drawn. */
const MAX_NODES = 200;
const PART = 40;
const CHARACTER_WIDTH = 7.3;
const BOX_HEIGHT = 30;
/** For the state's mark, and the padding. */
const BESIDE_LABEL = 36;
/** Of the width, the rest is for edges that pass. */
const FOR_BOXES = 0.88;
const MOST_IN_A_COLUMN = 12;
/** With more nodes, labels are short, so that a row holds more. */
const FEW = 24;
const SHORT_LABEL = 14;

/** A page without a script can't measure itself, so it has a drawing for each size, and its style shows one. */
const SIZES = [
  { name: 'wide', width: 960, label: 20 },
  { name: 'narrow', width: 358, label: SHORT_LABEL },
];

interface Props {
  nodes: DrawnNode[];
  linkTo: LinkTo;
}

function frameFor(nodes: DrawnNode[], boxWidth: number, width: number): Frame & { sideways: boolean } {
  const columns = Math.max(0, ...layersOf(nodes, MOST_IN_A_COLUMN).values()) + 1;
  const sideways = columns * (boxWidth + 48) - 48 <= width;
  const perRow = Math.max(Math.floor((width * FOR_BOXES) / (boxWidth + 10)), 1);
  return sideways
    ? {
        sideways,
        box: { along: boxWidth, across: BOX_HEIGHT },
        gap: { along: 48, across: 12 },
        perLayer: MOST_IN_A_COLUMN,
      }
    : { sideways, box: { along: BOX_HEIGHT, across: boxWidth }, gap: { along: 30, across: 10 }, perLayer: perRow };
}

function Drawing({ nodes, linkTo, size }: Props & { size: (typeof SIZES)[number] }): JSX.Element {
  const labels = labelsOf(
    nodes.map(({ id }) => id),
    nodes.length > FEW ? SHORT_LABEL : size.label,
  );
  const longest = Math.max(4, ...[...labels.values()].map((label) => stringWidth(label)));
  const boxWidth = Math.ceil(longest * CHARACTER_WIDTH) + BESIDE_LABEL;
  const frame = frameFor(nodes, boxWidth, size.width);
  const { along, across, boxes, lines } = layOut(nodes, frame);
  const turned = (point: Point): Point => (frame.sideways ? point : [point[1], point[0]]);
  const curves = lines.map(([from, to]) => {
    const half = (from[0] + to[0]) / 2;
    const points: Point[] = [from, [half, from[1]], [half, to[1]], to];
    const [start, ...rest] = points.map((point) => turned(point).join(' '));
    return `M${start}C${rest.join(' ')}`;
  });
  const [width, height] = turned([along + 2, across + 2]);
  return (
    <svg
      class={`graph ${size.name}`}
      role="group"
      aria-label="The graph"
      width={width}
      viewBox={`-1 -1 ${width} ${height}`}
    >
      <path class="edges" d={curves.join('')} />
      {nodes.map(({ id, state, title }) => (
        <a key={id} href={linkTo(id)} class={`node ${state}`}>
          <title>{inline(`${id} (${state}): ${title}`)}</title>
          <g transform={`translate(${turned(boxes.get(id) ?? [0, 0]).join(' ')})`}>
            <rect width={boxWidth} height={BOX_HEIGHT} rx={7} />
            <text class="mark" x={14} y={BOX_HEIGHT / 2}>
              {NODE_STATES[state].mark}
            </text>
            <text x={25} y={BOX_HEIGHT / 2}>
              {labels.get(id)}
            </text>
          </g>
        </a>
      ))}
    </svg>
  );
}

/** The nodes from a little before the first unfinished one, in the order that they can run. */
function partOf(nodes: DrawnNode[]): DrawnNode[] {
  const layers = layersOf(nodes, Infinity);
  const ordered = nodes.toSorted((a, b) => layers.get(a.id)! - layers.get(b.id)!);
  const next = ordered.findIndex(({ state }) => state !== 'done' && state !== 'cut');
  return next < 0 ? ordered.slice(-PART) : ordered.slice(Math.max(next - 5, 0)).slice(0, PART);
}

export function Graph({ nodes, linkTo }: Props): JSX.Element {
  const drawn = nodes.length > MAX_NODES ? partOf(nodes) : nodes;
  return (
    <figure>
      {SIZES.map((size) => (
        <Drawing key={size.name} nodes={drawn} linkTo={linkTo} size={size} />
      ))}
      {drawn !== nodes && (
        <figcaption>
          A graph is drawn whole up to {MAX_NODES} nodes. This one is larger: these are the {drawn.length} nearest to
          where the run has got.
        </figcaption>
      )}
    </figure>
  );
}
