import { Paper } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { useId, useLayoutEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { framesOf } from './frames.ts';
import './graph.css';
import { layoutOf } from './layout.ts';
import type { Order } from './order.ts';

/** How far down each diagram was when it was last on show. */
const places = new Map<string, number>();

interface DiagramProps {
  /** The same name opens at the same place. */
  name: string;
  order: Order;
  tileHeight: number;
  children: (id: string) => ReactNode;
}

export function Diagram({ name, order, tileHeight, children: tile }: DiagramProps): ReactNode {
  const { ref: canvas, width } = useElementSize<HTMLDivElement>();
  const scroller = useRef<HTMLDivElement>(null);
  const [pointedAt, pointAt] = useState<string>();
  const head = useId();
  const layout = useMemo(
    () => (width > 0 ? layoutOf(framesOf(order), width, tileHeight) : undefined),
    [order, width, tileHeight],
  );
  useLayoutEffect(() => {
    const place = places.get(name);
    if (!layout) return;
    if (place !== undefined) scroller.current?.scrollTo(0, place);
    else scroller.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'center' });
  }, [name, Boolean(layout)]);
  return (
    <Paper
      ref={scroller}
      role="region"
      aria-label="Graph"
      tabIndex={0}
      className="diagram"
      onScroll={({ currentTarget }) => layout && places.set(name, currentTarget.scrollTop)}
    >
      <div ref={canvas} style={{ position: 'relative', height: layout?.height }}>
        <svg aria-hidden>
          <marker
            id={head}
            markerWidth={7}
            markerHeight={8}
            refX={6}
            refY={4}
            orient="auto"
            markerUnits="userSpaceOnUse"
          >
            <polygon points="0,0 7,4 0,8" />
          </marker>
          {layout?.arrows.map(({ from, to, path }) => (
            <path
              key={`${from} ${to}`}
              d={path}
              markerEnd={`url(#${head})`}
              data-marked={from === pointedAt || to === pointedAt || undefined}
            />
          ))}
        </svg>
        {layout?.frames.map(({ key, box, tiles, leading }) => (
          <div
            key={key}
            style={box}
            className="diagram-frame"
            data-drawn={tiles.length > 1 || undefined}
            onPointerEnter={() => pointAt(key)}
            onPointerLeave={() => pointAt(undefined)}
            onFocus={() => pointAt(key)}
          >
            {tiles.map(({ id, box }) => (
              <div key={id} style={box} data-leading={leading.has(id) || undefined}>
                {tile(id)}
              </div>
            ))}
          </div>
        ))}
      </div>
    </Paper>
  );
}
