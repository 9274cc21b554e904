import { Graph as Dagre, layout } from '@dagrejs/dagre';
import type { Graph } from '../../schemas/graph.ts';

export const NODE = { width: 230, height: 92 };
const READABLE_ZOOM = 0.75;
const MARGIN = 20;

export interface Point {
  x: number;
  y: number;
}

/** Work flows from left to right: a blocker comes before what it blocks, and a child before its parent. */
export function flowOf({ id, dependsOn, type }: Graph['edges'][number]): { source: string; target: string } {
  return type === 'parent-child' ? { source: id, target: dependsOn } : { source: dependsOn, target: id };
}

/** The top left corner of each bead. */
export function positionsOf({ nodes, edges }: Graph): Map<string, Point> {
  const graph = new Dagre().setGraph({ rankdir: 'LR', nodesep: 16, ranksep: 56 });
  for (const { id } of nodes) graph.setNode(id, { ...NODE });
  for (const { source, target } of edges.map(flowOf)) graph.setEdge(source, target, {});
  layout(graph);
  return new Map(
    nodes.map(({ id }) => {
      const { x, y } = graph.node(id) as Point;
      return [id, { x: x - NODE.width / 2, y: y - NODE.height / 2 }];
    }),
  );
}

/** Beads stay large enough to read, so a big graph opens at its first bead instead of whole. */
export function openingView(positions: Map<string, Point>): Point & { zoom: number } {
  const points = [...positions.values()];
  const room = { x: Math.min(innerWidth * 0.8, 1400) - 2 * MARGIN, y: innerHeight * 0.7 };
  const width = Math.max(...points.map(({ x }) => x)) + NODE.width;
  const zoom = Math.max(READABLE_ZOOM, Math.min(1, room.x / width));
  const offset = (axis: keyof Point, size: number): number => {
    const start = (points[0]?.[axis] ?? 0) * zoom;
    return start + size * zoom < room[axis] ? MARGIN : (room[axis] - size * zoom) / 2 + MARGIN - start;
  };
  return { x: offset('x', NODE.width), y: offset('y', NODE.height), zoom };
}
