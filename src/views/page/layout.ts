// Lays a graph out in layers of a bounded size, so that it fits a page however many nodes are independent. Layout
// libraries let a layer grow without limit. Edges bend only between layers, and so never cross a box.
import { groupBy } from '../../graph/collections';

export interface Linked {
  id: string;
  depends_on: string[];
}

/** Lengths are `along` the direction of the edges, or `across` it. */
export interface Frame {
  box: { along: number; across: number };
  gap: { along: number; across: number };
  perLayer: number;
}

export type Point = [along: number, across: number];

export interface Layout {
  along: number;
  across: number;
  /** The corner of each node's box. */
  boxes: Map<string, Point>;
  /** Each joins two points of neighbouring layers, or runs straight through a layer beside its boxes. */
  lines: [from: Point, to: Point][];
}

const LANE = 7;

/** Each node comes in the first layer after its dependencies that has room. */
export function layersOf(nodes: Linked[], perLayer: number): Map<string, number> {
  const known = new Set(nodes.map(({ id }) => id));
  const needs = new Map(nodes.map(({ id, depends_on }) => [id, depends_on.filter((other) => known.has(other))]));
  const dependents = groupBy(
    [...needs].flatMap(([id, others]) => others.map((other) => ({ id, other }))),
    ({ other }) => other,
  );
  const unmet = new Map([...needs].map(([id, others]) => [id, others.length]));
  const queue = [...known].filter((id) => unmet.get(id) === 0);
  const layers = new Map<string, number>();
  const sizes: number[] = [];
  for (const id of queue) {
    let layer = Math.max(-1, ...needs.get(id)!.map((other) => layers.get(other)!)) + 1;
    while ((sizes[layer] ?? 0) >= perLayer) layer++;
    sizes[layer] = (sizes[layer] ?? 0) + 1;
    layers.set(id, layer);
    for (const { id: next } of dependents.get(id) ?? [])
      if (unmet.set(next, unmet.get(next)! - 1).get(next) === 0) queue.push(next);
  }
  return layers;
}

/** A node's box, or a lane in which edges pass through a layer. */
interface Slot {
  id?: string;
  before: Set<Slot>;
  middle: number;
}

/** Long edges share a lane if they have one end in common, which leaves it clear what depends on what. */
function slotsOf(nodes: Linked[], layers: Map<string, number>): Slot[][] {
  const slots: Map<string, Slot>[] = [];
  const slotAt = (layer: number, key: string, id?: string): Slot => {
    const inLayer = (slots[layer] ??= new Map());
    return inLayer.get(key) ?? inLayer.set(key, { id, before: new Set(), middle: 0 }).get(key)!;
  };
  const boxOf = (id: string): Slot => slotAt(layers.get(id)!, `box ${id}`, id);
  for (const id of layers.keys()) boxOf(id);
  const edges = nodes
    .flatMap(({ id, depends_on }) => depends_on.map((from) => ({ from, to: id })))
    .filter(({ from, to }) => layers.has(from) && layers.has(to));
  const [leaving, arriving] = [groupBy(edges, ({ from }) => from), groupBy(edges, ({ to }) => to)];
  for (const { from, to } of edges) {
    const lane = leaving.get(from)!.length >= arriving.get(to)!.length ? `from ${from}` : `to ${to}`;
    let last = boxOf(from);
    for (let layer = layers.get(from)! + 1; layer <= layers.get(to)!; layer++) {
      const next = layer === layers.get(to) ? boxOf(to) : slotAt(layer, lane);
      next.before.add(last);
      last = next;
    }
  }
  return slots.map((inLayer) => [...inLayer.values()]);
}

export function layOut(nodes: Linked[], { box, gap, perLayer }: Frame): Layout {
  const layers = slotsOf(nodes, layersOf(nodes, perLayer));
  const sizeOf = ({ id }: Slot): number => (id === undefined ? LANE : box.across + gap.across);
  const sizeOfAll = (slots: Slot[]): number => slots.reduce((sum, slot) => sum + sizeOf(slot), 0);
  const across = Math.max(0, ...layers.map(sizeOfAll));
  const wishOf = ({ before }: Slot): number =>
    before.size === 0 ? across / 2 : [...before].reduce((sum, { middle }) => sum + middle, 0) / before.size;
  const layout: Layout = { along: 0, across, boxes: new Map(), lines: [] };

  layers.forEach((slots, layer) => {
    const start = layer * (box.along + gap.along);
    layout.along = start + box.along;
    let edge = (across - sizeOfAll(slots)) / 2;
    for (const slot of slots.toSorted((a, b) => wishOf(a) - wishOf(b))) {
      slot.middle = edge + sizeOf(slot) / 2;
      edge += sizeOf(slot);
      const entry: Point = [start, slot.middle];
      for (const { middle } of slot.before) layout.lines.push([[start - gap.along, middle], entry]);
      if (slot.id === undefined) layout.lines.push([entry, [start + box.along, slot.middle]]);
      else layout.boxes.set(slot.id, [start, slot.middle - box.across / 2]);
    }
  });
  return layout;
}
