import '@xyflow/react/dist/style.css';
import { Button, Paper, Text, useComputedColorScheme } from '@mantine/core';
import {
  Background,
  Controls,
  Handle,
  MarkerType,
  Position,
  ReactFlow,
  type Edge,
  type Node,
  type NodeProps,
} from '@xyflow/react';
import { Workflow } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { Card } from '../../schemas/beads.ts';
import type { Graph } from '../../schemas/graph.ts';
import { BeadCard } from '../beads/BeadCard.tsx';
import { NewBeadButton } from '../beads/NewBead.tsx';
import { useParam } from '../client/address.ts';
import { withQuery } from '../client/http.ts';
import { useApi } from '../client/queries.ts';
import { Page } from '../parts/layout.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { flowOf, NODE, openingView, positionsOf } from './layout.ts';

type BeadNode = Node<{ bead: Card; isCentre: boolean }>;

const UNSEEN = { opacity: 0 };

function BeadBox({ data: { bead, isCentre } }: NodeProps<BeadNode>): ReactNode {
  return (
    <>
      <Handle type="target" position={Position.Left} style={UNSEEN} />
      <BeadCard
        bead={bead}
        withState
        lines={1}
        w={NODE.width}
        h={NODE.height}
        aria-current={isCentre}
        style={{ pointerEvents: 'all' }}
      />
      <Handle type="source" position={Position.Right} style={UNSEEN} />
    </>
  );
}

const NODE_TYPES = { bead: BeadBox };

function edgeOf(edge: Graph['edges'][number]): Edge {
  return {
    id: `${edge.id} ${edge.dependsOn} ${edge.type}`,
    ...flowOf(edge),
    markerEnd: { type: MarkerType.ArrowClosed, width: 16, height: 16 },
    style: { strokeWidth: 1.25, strokeDasharray: edge.type.endsWith('blocks') ? undefined : '4 4' },
  };
}

function Canvas({ graph, around }: { graph: Graph; around: string | null }): ReactNode {
  // A change of state moves nothing: the layout follows only which beads and edges there are.
  const edges = graph.edges.map(edgeOf).sort((a, b) => a.id.localeCompare(b.id));
  const shape = [...graph.nodes.map(({ id }) => id).sort(), ...edges.map(({ id }) => id)].join();
  const positions = useMemo(() => positionsOf(graph), [shape]);
  const nodes = useMemo(
    () =>
      graph.nodes.map((bead): BeadNode => ({
        id: bead.id,
        type: 'bead',
        position: positions.get(bead.id) ?? { x: 0, y: 0 },
        data: { bead, isCentre: bead.id === around },
        ...NODE,
      })),
    [graph, positions, around],
  );
  return (
    <Paper h="calc(100dvh - 190px)" mih={360} style={{ overflow: 'hidden' }}>
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        forceColorMode={useComputedColorScheme()}
        defaultViewport={openingView(positions)}
        fitViewOptions={{ maxZoom: 1 }}
        minZoom={0.1}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
      >
        <Background />
        <Controls showInteractive={false} position="top-right" orientation="horizontal" />
      </ReactFlow>
    </Paper>
  );
}

export default function GraphPage(): ReactNode {
  const [around, setAround] = useParam('around');
  const query = useApi<Graph>(withQuery('/api/graph', { around }));
  const widen = (
    <Button variant="default" size="xs" onClick={() => setAround(null)}>
      Show all current work
    </Button>
  );
  return (
    <Page title={around ? `Graph around ${around}` : 'Graph'} aside={around && widen}>
      <Loaded query={query}>
        {(graph) =>
          graph.nodes.length > 0 ? (
            <>
              <Canvas key={around} graph={graph} around={around} />
              <Text size="xs" c="dimmed">
                A solid arrow points at what a bead holds back; a dashed one at its parent or follow-up.
                {graph.truncated &&
                  ` These are the nearest ${graph.nodes.length} beads: a bead's page leads to its own graph.`}
              </Text>
            </>
          ) : (
            <Paper>
              <Empty icon={Workflow} title="No dependencies to draw" action={<NewBeadButton />}>
                Beads that wait for each other show here, in the order in which they can be done.
              </Empty>
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}
